import { once } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import type { Connection } from "../../pve/connection.ts";
import { curesOfAll, UnreachableError } from "../../pve/errors.ts";
import { Dialer } from "../../pve/transport/dial.ts";
import { unique } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";

/** A dead node says nothing, and a provider may wait only 6 s. With nowhere else to go, a slow node is waited for. */
const CONNECT_TIMEOUT_MS = { beforeFailover: 3_000, otherwise: 20_000 };
/** PVE gives up on another node after 30 s, so a longer silence is that of a dead endpoint. */
const SILENCE_MS = 35_000;
/** PVE closes a connection that has been idle for 5 s. */
const IDLE_MS = 4_000;

export type ClusterEndpoints = Pick<Connection, "endpoints" | "trust" | "proxy">;

interface Outgoing {
  readonly method: string;
  /** From `/api2` on, with its query. */
  readonly target: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: Buffer | Readable;
  readonly signal?: AbortSignal;
  /** A read of the gate's own, which must end even where no other endpoint could answer it. */
  readonly isOwn?: boolean;
}

interface Endpoint {
  readonly url: URL;
  readonly dialer: Dialer;
  readonly reading: http.Agent;
  /** A write that met the close of an idle connection could not be repeated, so each gets a new one. */
  readonly writing: http.Agent;
}

/** The nodes of one cluster. A read goes to the next when one fails; a write only if none of it was sent. */
export class Upstream {
  /** The one that last answered comes first. */
  #endpoints: readonly Endpoint[];

  constructor(
    destination: ClusterEndpoints,
    env: Environment,
    private readonly say: (message: string) => void,
  ) {
    this.#endpoints = destination.endpoints.map((endpoint) => {
      const url = new URL(endpoint);
      const dialer = new Dialer(url, destination, env, () => this.#connectSignal(url));
      const reading = agentFor(dialer, { keepAlive: true, timeout: IDLE_MS, maxFreeSockets: 16 });
      return { url, dialer, reading, writing: agentFor(dialer, {}) };
    });
  }

  /** Rejects with a `UserError` if no endpoint was sent anything. */
  async send(outgoing: Outgoing): Promise<IncomingMessage> {
    const mayRepeat = outgoing.method === "GET" && !outgoing.body;
    const untried = [...this.#endpoints];
    const failures: unknown[] = [];
    for (let endpoint = untried.shift(); endpoint; endpoint = untried.shift()) {
      const request = requestTo(endpoint, outgoing, mayRepeat);
      if (mayRepeat && (outgoing.isOwn || untried.length > 0)) giveUpOnSilence(request);
      try {
        const [response] = (await once(request, "response")) as [IncomingMessage];
        if (mayRepeat && untried.length > 0 && [502, 503, 504].includes(response.statusCode ?? 0)) {
          response.destroy();
          continue;
        }
        this.#prefer(endpoint);
        return response;
      } catch (error) {
        if (outgoing.signal?.aborted || !(mayRepeat || error instanceof UserError)) throw error;
        if (request.reusedSocket && !(error instanceof UserError)) untried.unshift(endpoint);
        else failures.push(error);
      }
    }
    throw combined(failures);
  }

  close(): void {
    for (const agent of this.#endpoints.flatMap(({ reading, writing }) => [reading, writing])) agent.destroy();
  }

  #connectSignal(url: URL): AbortSignal {
    const [first, next] = this.#endpoints;
    return AbortSignal.timeout(CONNECT_TIMEOUT_MS[next && first?.url === url ? "beforeFailover" : "otherwise"]);
  }

  #prefer(endpoint: Endpoint): void {
    const [first] = this.#endpoints;
    if (first === endpoint) return;
    this.say(`${first?.url.origin} does not answer, so requests now go to ${endpoint.url.origin}`);
    this.#endpoints = unique([endpoint, ...this.#endpoints]);
  }
}

function requestTo({ url, reading, writing }: Endpoint, outgoing: Outgoing, isRead: boolean): http.ClientRequest {
  const { method, target, headers, body, signal } = outgoing;
  const path = url.pathname.replace(/\/$/, "") + target;
  const agent = isRead ? reading : writing;
  const request = http.request({ method, path, signal, agent, headers: { ...headers, host: url.host } });
  request.on("error", () => {});
  if (!body || Buffer.isBuffer(body)) return request.end(body);
  // A stream can be read only once, so it is left alone until this endpoint has accepted the connection.
  return request.once("socket", () => body.pipe(request));
}

/** With an error of the kind that ends the tries at this endpoint, whose other idle connections are as dead. */
function giveUpOnSilence(request: http.ClientRequest): void {
  const silence = new UnreachableError(`${request.getHeader("host")} fell silent`, "Check that node.", "unanswered");
  const timer = setTimeout(() => request.destroy(silence), SILENCE_MS).unref();
  request.once("close", () => clearTimeout(timer)).once("response", () => clearTimeout(timer));
}

function combined(failures: readonly unknown[]): unknown {
  const unsent = failures.filter((failure) => failure instanceof UserError);
  if (unsent.length < failures.length) return failures.find((failure) => !(failure instanceof UserError));
  return new UserError(unsent.map(({ message }) => message).join("; "), curesOfAll(unsent));
}

function agentFor(dialer: Dialer, options: http.AgentOptions): http.Agent {
  return Object.assign(new http.Agent(options), {
    createConnection(_options: unknown, done: (error: unknown, socket?: Socket) => void): void {
      // Keep-alive probes end the wait for a node that lost power in the middle of a write.
      dialer.dial().then((socket) => done(null, socket.setKeepAlive(true, SILENCE_MS)), done);
    },
  });
}
