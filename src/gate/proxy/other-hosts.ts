import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { Dialer } from "../../pve/transport/dial.ts";
import { addressOf, proxyFor, proxyHeaders } from "../../pve/transport/proxy.ts";
import type { Environment } from "../../support/io.ts";
import { hangUpOf, hasBody, headersToSend, streamReply } from "./relay.ts";

/** As long as Go's own client waits. */
const CONNECT_TIMEOUT_MS = 30_000;
const UNUSED_TRUST = { insecure: false, fingerprints: [] };

export const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";

/** Joins a client to a host that is not a cluster, by the way that it would have gone without the gate. */
export async function tunnel(
  client: Socket,
  url: URL,
  configured: string | undefined,
  env: Environment,
): Promise<void> {
  const proxy = proxyFor(url, configured, env)?.href;
  // For an http: URL the dialer stops short of TLS, which here is the client's own business.
  const bare = new URL(`http://${url.hostname}:${addressOf(url).port}`);
  const dialer = new Dialer(bare, { proxy, trust: UNUSED_TRUST }, {}, () => AbortSignal.timeout(CONNECT_TIMEOUT_MS));
  const server = await dialer.dial();
  server.on("error", () => client.destroy());
  if (client.destroyed) server.destroy();
  client.once("close", () => server.destroy()).write(ESTABLISHED);
  client.pipe(server).pipe(client);
}

/** The same for a request in plain HTTP, which comes here only when the user has an `HTTP_PROXY`. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  env: Environment,
): Promise<void> {
  const asSecure = new URL(`https://${url.hostname}:${addressOf(url).port}`);
  const proxy = proxyFor(asSecure, undefined, { ...env, HTTPS_PROXY: env.HTTP_PROXY, https_proxy: env.http_proxy });
  const outgoing = (proxy?.protocol === "https:" ? https : http).request({
    ...addressOf(proxy ?? url),
    method: request.method,
    path: proxy ? request.url : url.pathname + url.search,
    headers: { ...headersToSend(request), ...(proxy && proxyHeaders(proxy)) },
    signal: hangUpOf(response),
    agent: false,
  });
  outgoing.on("error", () => {});
  if (hasBody(request)) request.pipe(outgoing);
  else outgoing.end();
  const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
  await streamReply(reply, response);
}
