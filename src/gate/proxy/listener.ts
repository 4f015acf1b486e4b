import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import { UserError } from "../../support/errors.ts";
import { ESTABLISHED } from "./other-hosts.ts";

export type Serve = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** What becomes of a `CONNECT`: the gate answers as the host, or hands the socket on. */
export type ConnectAnswer =
  { readonly context: SecureContext; readonly serve: Serve } | { readonly tunnel: (socket: Socket) => Promise<void> };

/** `user` is the name in the proxy URL, which tells one provider's requests from the other's. */
export interface ProxyHandler {
  connect(user: string, url: URL): Promise<ConnectAnswer>;
  plain(user: string, url: URL): Promise<Serve>;
  failed(error: unknown): void;
}

export interface Listener {
  /** It holds the secret, so it is never printed. */
  urlFor(user: string): string;
  close(): void;
}

/** A held request or a large upload takes as long as it takes, and an idle close could cross a client's next write. */
const NO_TIMEOUTS = { requestTimeout: 0, keepAliveTimeout: 0, noDelay: true };
const CHALLENGE = 'Basic realm="tfpx"';

/** An HTTP proxy on loopback that serves only those who know a secret made for it. */
export async function listen(handler: ProxyHandler): Promise<Listener> {
  const secret = randomBytes(24).toString("hex");
  const sockets = new Set<Socket>();
  const serveBySocket = new WeakMap<Socket, Serve>();

  const decrypted = http.createServer(NO_TIMEOUTS, (request, response) => {
    serveBySocket
      .get(request.socket)?.(request, response)
      .catch(() => response.destroy());
  });

  async function connect(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const user = userOf(request, secret);
    const url = URL.parse(`https://${request.url}`);
    if (user === undefined)
      return refuse(socket, `407 Proxy Authentication Required\r\nProxy-Authenticate: ${CHALLENGE}`);
    if (!url) return refuse(socket, "400 Bad Request");
    if (head.length > 0) socket.unshift(head);
    const answer = await handler.connect(user, url);
    // Whether another host matters is for its client to say: a failed check for updates is no news.
    if ("tunnel" in answer) return answer.tunnel(socket).catch((error: unknown) => refuse(socket, badGateway(error)));
    if (socket.destroyed) return;
    socket.write(ESTABLISHED);
    const secure = new TLSSocket(socket, { isServer: true, secureContext: answer.context });
    serveBySocket.set(secure, answer.serve);
    decrypted.emit("connection", secure);
  }

  async function plain(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const user = userOf(request, secret);
    const url = URL.parse(request.url ?? "");
    if (user === undefined) response.writeHead(407, { "proxy-authenticate": CHALLENGE }).end();
    else if (url?.protocol !== "http:") response.writeHead(400).end();
    else await (await handler.plain(user, url))(request, response);
  }

  const server = http.createServer(NO_TIMEOUTS, (request, response) => {
    plain(request, response).catch((error: unknown) => {
      if (error instanceof UserError) handler.failed(error);
      response.destroy();
    });
  });
  server.on("connect", (request, socket: Socket, head) => {
    connect(request, socket, head).catch((error: unknown) => {
      handler.failed(error);
      refuse(socket, badGateway(error));
    });
  });
  server.on("connection", (socket: Socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 1024 }), "listening");
  const { port } = server.address() as AddressInfo;

  return {
    urlFor: (user) => `http://${user}:${secret}@127.0.0.1:${port}`,
    close(): void {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function userOf({ headers }: IncomingMessage, secret: string): string | undefined {
  const [, encoded = ""] = /^Basic (\S+)$/i.exec(headers["proxy-authorization"] ?? "") ?? [];
  const [user, password = ""] = Buffer.from(encoded, "base64").toString().split(":");
  const [given, expected] = [Buffer.from(password), Buffer.from(secret)];
  return given.length === expected.length && timingSafeEqual(given, expected) ? user : undefined;
}

function badGateway(error: unknown): string {
  return `502 ${error instanceof UserError ? error.message.replace(/[^ -~]+/g, " ") : "Bad Gateway"}`;
}

function refuse(socket: Socket, status: string): void {
  socket.end(`HTTP/1.1 ${status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`);
}
