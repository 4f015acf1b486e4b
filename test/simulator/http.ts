import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "./errors.ts";

const PREFIX = "/api2/json";

function formParams(encoded) {
  const params = {};
  for (const [key, value] of new URLSearchParams(encoded)) {
    params[key] = key in params ? [params[key], value].flat() : value;
  }
  return params;
}

/** An upload is counted and not kept, so that its size costs no memory. */
async function uploadParams(incoming) {
  let [head, size] = ["", 0];
  for await (const chunk of incoming) {
    if (size < 4096) head += chunk.toString("latin1", 0, 4096);
    size += chunk.length;
  }
  return { content: /name="content"\r\n\r\n(\w+)/.exec(head)?.[1], filename: /filename="(.*?)"/.exec(head)?.[1], size };
}

async function bodyParams(incoming) {
  const { "content-type": type = "", "transfer-encoding": encoding } = incoming.headers;
  if (encoding) throw new ApiError(501, "chunked transfer encoding not supported");
  if (type.startsWith("multipart/")) return uploadParams(incoming);
  const body = await text(incoming);
  if (!body) return {};
  if (!["POST", "PUT"].includes(incoming.method)) {
    throw new ApiError(501, `Unexpected content for method '${incoming.method}'`);
  }
  if (!type.includes("json")) return formParams(body);
  const asText = (value) => (typeof value === "boolean" ? String(Number(value)) : String(value));
  return Object.fromEntries(Object.entries(JSON.parse(body)).map(([key, value]) => [key, asText(value)]));
}

function errorReply(model, request, { status = 500, message, errors }) {
  const reason = message.split("\n")[0];
  if (status >= 595 || (status === 401 && request.path !== "/access/ticket")) return { status, reason, body: "" };
  const hasMessage = model.major > 8 || (model.major === 8 && model.minor >= 4);
  return { status, reason, body: { data: null, errors, message: hasMessage ? `${message}\n` : undefined } };
}

function cannedReply(model, request, { status = 200, reason = "", body, data, headers }) {
  if (body !== undefined) return { status, reason, body, headers };
  return status < 400 ? { status, body: { data }, headers } : errorReply(model, request, { status, message: reason });
}

function send(response, { status, reason, body, headers }) {
  const payload = typeof body === "string" ? body : JSON.stringify(body);
  response.writeHead(status, reason?.replace(/[^ -~]/g, "?") || undefined, {
    server: "pve-api-daemon/3.0",
    "content-type": "application/json;charset=UTF-8",
    "content-length": Buffer.byteLength(payload),
    ...(status >= 400 && { connection: "close" }),
    ...headers,
  });
  response.end(payload);
}

/** The reply to a request, or nothing if a fault leaves it unanswered. */
async function answer({ model, route, faults, requests }, request, incoming) {
  if (!request.path.startsWith(`${PREFIX}/`)) throw new ApiError(500, `no such file '${request.path}'`);
  request.path = decodeURIComponent(request.path.slice(PREFIX.length)).replace(/\/+/g, "/").replace(/\/$/, "");
  Object.assign(request.params, await bodyParams(incoming));
  requests.push(request);
  const fault = faults.take(request) ?? {};
  await fault.before?.(request);
  if (fault.delay) await sleep(fault.delay, undefined, { ref: false });
  const replaced = fault.hang || fault.reset || ["status", "body", "data"].some((key) => key in fault);
  const data = !replaced || fault.carriedOut ? await route(request, incoming.headers) : undefined;
  if (fault.reset) incoming.socket.destroy();
  if (fault.hang || fault.reset) return undefined;
  return replaced ? cannedReply(model, request, fault) : { status: 200, body: { data: data ?? null } };
}

async function handle(api, node, incoming, response) {
  const [target, query = ""] = incoming.url.split(/\?(.*)/);
  const request = { method: incoming.method, path: target, params: formParams(query), via: node.name };
  const reply = await answer(api, request, incoming).catch((error) => errorReply(api.model, request, error));
  if (!reply) return;
  request.status = reply.status;
  send(response, reply);
}

/** One node's pveproxy. It keeps its port while the node is offline, so that no other test can take it. */
export async function serveNode(api, node, certificate, port = 0) {
  const sockets = new Set();
  // A provider does not repeat a write that crosses the close of an idle connection, which would fail tests at random.
  const server = createServer({ ...certificate, noDelay: true, keepAliveTimeout: 0 }, (incoming, response) =>
    handle(api, node, incoming, response),
  );
  const [startTls] = server.listeners("connection");
  server.removeAllListeners("connection").on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
    if (node.online) startTls.call(server, socket);
    else if (!node.silent) socket.resetAndDestroy();
  });
  await once(server.listen({ port, host: "127.0.0.1", backlog: 1024 }), "listening");
  const dropConnections = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: server.address().port,
    dropConnections,
    close() {
      dropConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
