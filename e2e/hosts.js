import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

export const DIST = fileURLToPath(new URL("../dist", import.meta.url));

/** Serves a folder on loopback, and nothing outside `path`. GitHub Pages sends the CORS header. */
export async function host(folder, { port = 0, path = "/", cors = true } = {}) {
  const serve = sirv(folder, { dev: true });
  const server = createServer((request, response) => {
    if (!request.url.startsWith(path)) return response.writeHead(404).end();
    if (cors) response.setHeader("Access-Control-Allow-Origin", "*");
    request.url = request.url.slice(path.length - 1);
    serve(request, response);
  }).listen(port, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.close().closeAllConnections();
    return once(server, "close");
  };
  return { url: `http://127.0.0.1:${server.address().port}${path}`, close };
}
