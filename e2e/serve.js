// Serves dist/ at the address given, and nothing outside that address's path.
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const site = new URL(process.argv[2]);
const serve = sirv(fileURLToPath(new URL("../dist", import.meta.url)), { dev: true });

createServer((request, response) => {
  if (request.url.startsWith(site.pathname)) {
    request.url = request.url.slice(site.pathname.length - 1);
    serve(request, response);
  } else {
    response.writeHead(404).end();
  }
}).listen(site.port, site.hostname);
