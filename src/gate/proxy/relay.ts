import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Reply } from "../requests/api.ts";

/** These concern one hop. `expect` has been answered here already. */
const HOP_HEADERS = [
  "connection",
  "keep-alive",
  "proxy-authorization",
  "proxy-connection",
  "expect",
  "upgrade",
  "te",
  "trailer",
];

export function headersToSend({ headers }: IncomingMessage, ...dropped: string[]): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => ![...HOP_HEADERS, ...dropped].includes(name)));
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return Number(headers["content-length"]) > 0 || "transfer-encoding" in headers;
}

function without(raw: readonly string[], ...dropped: string[]): string[] {
  const names = [...HOP_HEADERS, "transfer-encoding", ...dropped];
  return raw.filter((_, index) => !names.includes(raw[index - (index % 2)]?.toLowerCase() ?? ""));
}

/** The providers match on the reason phrase, so it passes as it came. */
export async function streamReply(from: IncomingMessage, to: ServerResponse): Promise<void> {
  to.writeHead(from.statusCode ?? 502, from.statusMessage, without(from.rawHeaders));
  await pipeline(from, to);
}

export async function collect(from: IncomingMessage): Promise<Reply> {
  const { statusCode: status = 502, statusMessage: phrase = "", rawHeaders: headers } = from;
  return { status, phrase, headers, body: await buffer(from) };
}

export function writeReply({ status, phrase, headers, body }: Reply, to: ServerResponse): void {
  to.writeHead(status, phrase, [...without(headers, "content-length"), "Content-Length", String(body.length)]);
  to.end(body);
}

/** Fires if the connection ends before the reply has been written. */
export function hangUpOf(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  response.once("close", () => response.writableEnded || controller.abort());
  return controller.signal;
}
