// Serves dist/ at the address given.
import { DIST, host } from "./hosts.js";

const { port, pathname } = new URL(process.argv[2]);
await host(DIST, { port: Number(port), path: pathname });
