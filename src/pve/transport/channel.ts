import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import type { Connection } from "../connection.ts";
import { UnreachableError } from "../errors.ts";
import { causeOf, Dialer } from "./dial.ts";

/** Short, because a dead node says nothing and the next endpoint is waiting. */
const CONNECT_TIMEOUT_MS = 5_000;
/** PVE gives up on another node after 30 s, and its answer says more than our timeout would. */
const REPLY_TIMEOUT_MS = 35_000;
const REPLY_LIMIT_MIB = 128;
/** A node has three API workers. */
const SOCKETS = 4;

export interface ChannelOptions {
  readonly env: Environment;
  /** For connecting and for each reply. */
  readonly timeoutMs?: number;
  /** Ends whatever is under way. */
  readonly deadline?: AbortSignal;
}

export interface HttpRequest {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  /** Escaped, and relative to `/api2/json`. */
  readonly path: string;
  readonly query?: string;
  readonly form?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface HttpReply {
  readonly status: number;
  readonly phrase: string;
  readonly body: string;
}

/** HTTP to one endpoint, on `node:http` because a larger client would take longer to load than the requests take. */
export class Channel {
  readonly #url: URL;
  readonly #reading: http.Agent;
  /** PVE closes idle connections, and a write that met such a close could not be repeated. */
  readonly #writing: http.Agent;

  constructor(
    readonly endpoint: string,
    private readonly connection: Connection,
    private readonly options: ChannelOptions,
  ) {
    this.#url = new URL(endpoint);
    const dialer = new Dialer(this.#url, connection, options.env, () => this.#connectSignal());
    this.#reading = agentFor(dialer, { keepAlive: true, maxSockets: SOCKETS });
    this.#writing = agentFor(dialer, { keepAlive: false });
  }

  async send({ method, path, query, form, headers }: HttpRequest): Promise<HttpReply> {
    const request = http.request({
      method,
      host: this.#url.hostname,
      path: `${this.#url.pathname.replace(/\/$/, "")}/api2/json${path}${query ? `?${query}` : ""}`,
      agent: method === "GET" ? this.#reading : this.#writing,
      signal: this.options.deadline,
      headers: {
        host: this.#url.host,
        accept: "application/json",
        "user-agent": "tfpx",
        ...(form !== undefined && { "content-type": "application/x-www-form-urlencoded" }),
        ...this.connection.headers,
        ...headers,
      },
    });
    // The clock starts when the request has a socket, not while it queues for one.
    let timer: NodeJS.Timeout | undefined;
    let isLate = false;
    request.once("socket", () => {
      timer = setTimeout(() => {
        isLate = true;
        request.destroy();
      }, this.options.timeoutMs ?? REPLY_TIMEOUT_MS);
    });
    try {
      const [response] = (await once(request.on("error", () => {}).end(form), "response")) as [IncomingMessage];
      return {
        status: response.statusCode ?? 0,
        phrase: response.statusMessage ?? "",
        body: await this.#read(response),
      };
    } catch (error) {
      if (error instanceof UserError) throw error;
      const timedOut = isLate || Boolean(this.options.deadline?.aborted);
      throw new UnreachableError(
        `${this.endpoint} did not answer ${method} ${path}: ${timedOut ? "timed out" : causeOf(error)}`,
        method === "GET"
          ? "Try again, or name another node with --endpoint or TFPX_ENDPOINT."
          : "The request may have been carried out: look at the node's task log before you repeat it.",
        !timedOut && ["ECONNRESET", "EPIPE"].includes(errorCode(error) ?? "") ? "interrupted" : "unanswered",
      );
    } finally {
      clearTimeout(timer);
    }
  }

  /** Cut short by the deadline, which the next request then reports. */
  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.options.deadline }).catch(() => {});
  }

  async #read(response: IncomingMessage): Promise<string> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > REPLY_LIMIT_MIB * 2 ** 20) {
        const problem = `${this.endpoint} sent more than the limit of ${REPLY_LIMIT_MIB} MiB`;
        throw new UnreachableError(problem, "Check that the endpoint is a Proxmox VE node.", "unanswered");
      }
    }
    return Buffer.concat(chunks).toString();
  }

  #connectSignal(): AbortSignal {
    const { deadline, timeoutMs = CONNECT_TIMEOUT_MS } = this.options;
    const controller = new AbortController();
    // AbortSignal.any lets Node 20 collect a timeout signal before it fires.
    setTimeout(() => controller.abort(), timeoutMs).unref();
    return deadline ? AbortSignal.any([controller.signal, deadline]) : controller.signal;
  }
}

/** An idle socket of an agent does not keep the process alive, so there is nothing to close. */
function agentFor(dialer: Dialer, options: http.AgentOptions): http.Agent {
  return Object.assign(new http.Agent(options), {
    createConnection(_options: unknown, done: (error: unknown, socket?: unknown) => void): void {
      dialer.dial().then((socket) => done(null, socket), done);
    },
  });
}
