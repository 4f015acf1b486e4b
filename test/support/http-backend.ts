import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * Terraform's `http` backend on loopback, closed when the test ends. `block` is its configuration.
 * A test may read and set `state` and `lock`, and set `intercept(method)`, which answers a request by returning a status.
 */
export async function httpBackend({ locking = true } = {}) {
  const backend = { state: "", lock: "", requests: [], intercept: (_method, _body) => undefined, block: "" };
  const answers = {
    GET: () => (backend.state ? [200, backend.state] : [404]),
    POST: (body) => {
      backend.state = body;
      return [200];
    },
    LOCK: (body) => {
      if (backend.lock) return [423, backend.lock];
      backend.lock = body;
      return [200];
    },
    UNLOCK: () => {
      backend.lock = "";
      return [200];
    },
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    backend.requests.push(request.method);
    const forced = await backend.intercept(request.method, body);
    const [status, reply] = forced ? [forced] : answers[request.method](body);
    response.writeHead(status).end(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const url = `"http://127.0.0.1:${server.address().port}/state"`;
  const locks = locking ? `    lock_address = ${url}\n    unlock_address = ${url}\n` : "";
  backend.block = `terraform {\n  backend "http" {\n    address = ${url}\n${locks}    retry_max = 0\n  }\n}\n`;
  return backend;
}
