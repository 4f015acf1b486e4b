import { setImmediate } from "node:timers/promises";
import type { Pool } from "undici";
import { errorCode, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import type { Connection } from "../connection.ts";
import { UnreachableError } from "../errors.ts";
import { CLOSED, causeOf, Dialer } from "./dial.ts";
import type { RequestPool } from "./pool.ts";

/** Short, because a dead node says nothing and the next endpoint is waiting. */
const CONNECT_TIMEOUT_MS = 5_000;
/** PVE gives up on another node after 30 s, and its answer says more than our timeout would. */
const REPLY_TIMEOUT_MS = 35_000;
const REPLY_LIMIT_MIB = 128;
/** A node has three API workers. */
const SOCKETS = 4;

export interface ClientOptions {
  /** Read for `HTTPS_PROXY`, `NO_PROXY` and `SSL_CERT_FILE`. */
  readonly env: Environment;
  /** For connecting, and for each silence in a reply. */
  readonly timeoutMs?: number;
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

/** HTTP to one endpoint. An idle socket does not keep the process alive, so there is nothing to close. */
export class Channel {
  readonly #url: URL;
  readonly #dialer: Dialer;
  #pools: Promise<Record<"reading" | "writing", RequestPool>> | undefined;

  constructor(
    readonly endpoint: string,
    private readonly connection: Connection,
    private readonly options: ClientOptions,
  ) {
    this.#url = new URL(endpoint);
    this.#dialer = new Dialer(this.#url, connection, options.env, () =>
      AbortSignal.timeout(options.timeoutMs ?? CONNECT_TIMEOUT_MS),
    );
  }

  async send({ method, path, query, form, headers }: HttpRequest): Promise<HttpReply> {
    this.#pools ??= this.#openPools();
    const pool = (await this.#pools)[method === "GET" ? "reading" : "writing"];
    const all = Object.entries({
      accept: "application/json",
      "user-agent": "tfpx",
      ...(form !== undefined && { "content-type": "application/x-www-form-urlencoded" }),
      ...this.connection.headers,
      ...headers,
    });
    try {
      const { statusCode, statusText, body } = await pool.request({
        method,
        path: `${this.#url.pathname.replace(/\/$/, "")}/api2/json${path}${query ? `?${query}` : ""}`,
        // undici would send both of two names that differ only in case.
        headers: Object.fromEntries(all.map(([name, value]) => [name.toLowerCase(), value])),
        body: form,
      });
      const reply = { status: statusCode, phrase: statusText, body: await body.text() };
      // undici frees the connection a turn later, and a request made before that would open another.
      await setImmediate();
      return reply;
    } catch (error) {
      throw error instanceof UserError ? error : this.#unanswered(method, path, error);
    }
  }

  /** undici is loaded only now, because many runs make no request. */
  async #openPools(): Promise<Record<"reading" | "writing", RequestPool>> {
    const { openPool } = await import("./pool.ts");
    const { timeoutMs = REPLY_TIMEOUT_MS } = this.options;
    const options: Pool.Options = {
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
      maxResponseSize: REPLY_LIMIT_MIB * 2 ** 20,
      connect: (_target, done) =>
        this.#dialer.dial().then(
          (socket) => done(null, socket),
          (error) => done(error, null),
        ),
    };
    return {
      reading: openPool(this.#url.origin, { ...options, connections: SOCKETS }),
      // PVE closes idle connections, and a write that met such a close could not be repeated. So each gets a new one.
      writing: openPool(this.#url.origin, { ...options, pipelining: 0 }),
    };
  }

  #unanswered(method: string, path: string, error: unknown): UnreachableError {
    if (errorCode(error) === "UND_ERR_RES_EXCEEDED_MAX_SIZE") {
      const problem = `${this.endpoint} sent more than the limit of ${REPLY_LIMIT_MIB} MiB`;
      return new UnreachableError(problem, "Check that the endpoint is a Proxmox VE node.", "unanswered");
    }
    const cause = causeOf(error);
    return new UnreachableError(
      `${this.endpoint} did not answer ${method} ${path}: ${cause}`,
      method === "GET"
        ? "Try again, or name another node with --endpoint or TFPX_ENDPOINT."
        : "The request may have been carried out: look at the node's task log before you repeat it.",
      cause === CLOSED ? "interrupted" : "unanswered",
    );
  }
}
