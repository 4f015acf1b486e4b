import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { UserError } from "../support/errors.ts";
import type { Connection } from "./connection.ts";
import { PveError, UnreachableError } from "./errors.ts";
import { parseReply } from "./replies.ts";
import { Channel, type ClientOptions, type HttpRequest } from "./transport/channel.ts";

/** The segments after `/api2/json`, unescaped: `["nodes", node, "qemu", vmid, "config"]`. */
export type ApiPath = readonly (string | number)[];

export type ApiParameters = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Reader {
  get<Data>(path: ApiPath, schema: z.ZodMiniType<Data>, query?: ApiParameters): Promise<Data>;
}

const RETRY_PAUSES_MS = [100, 500];
/** A failure that took longer than this was a timeout somewhere, and would only be waited for again. */
const RETRY_WITHIN_MS = 5_000;
/** A ticket lasts two hours. */
const LOGIN_LIFE_MS = 3_600_000;

const loginSchema = z.object({
  ticket: z.string(),
  CSRFPreventionToken: z.optional(z.string()),
  NeedTFA: z.optional(z.coerce.number()),
});

type Headers = Readonly<Record<string, string>>;

/** Logged-in requests to one endpoint. */
export class Session implements Reader {
  readonly #channel: Channel;
  #login: { readonly headers: Promise<Headers>; readonly expires: number } | undefined;

  constructor(
    readonly endpoint: string,
    private readonly connection: Connection,
    options: ClientOptions,
  ) {
    this.#channel = new Channel(endpoint, connection, options);
  }

  async get<Data>(path: ApiPath, schema: z.ZodMiniType<Data>, query: ApiParameters = {}): Promise<Data> {
    const headers = await this.#authorization();
    return this.#sendUntilAnswered({ method: "GET", path: encodePath(path), query: encode(query), headers }, schema);
  }

  /** Sent once: a write whose answer was lost may still have been carried out. */
  async write<Data>(
    method: "POST" | "PUT" | "DELETE",
    path: ApiPath,
    schema: z.ZodMiniType<Data>,
    parameters: ApiParameters,
  ): Promise<Data> {
    const headers = await this.#authorization();
    // PVE refuses a DELETE that has a body.
    const sent = { [method === "DELETE" ? "query" : "form"]: encode(parameters) };
    return this.#send({ method, path: encodePath(path), headers, ...sent }, schema);
  }

  async #send<Data>(request: HttpRequest, schema: z.ZodMiniType<Data>): Promise<Data> {
    const { endpoint, connection } = this;
    return parseReply({ endpoint, connection, request, reply: await this.#channel.send(request) }, schema);
  }

  async #sendUntilAnswered<Data>(request: HttpRequest, schema: z.ZodMiniType<Data>): Promise<Data> {
    const started = Date.now();
    for (const pause of RETRY_PAUSES_MS) {
      try {
        return await this.#send(request, schema);
      } catch (error) {
        if (!isPassing(error) || Date.now() - started > RETRY_WITHIN_MS) throw error;
        await sleep(pause);
      }
    }
    return this.#send(request, schema);
  }

  async #authorization(): Promise<Headers> {
    const { credentials } = this.connection;
    if (credentials.kind === "token") return { authorization: `PVEAPIToken=${credentials.id}=${credentials.secret}` };
    if (credentials.kind === "ticket") return ticketHeaders(credentials.ticket, credentials.csrfToken);
    if (!this.#login || Date.now() > this.#login.expires) {
      const headers = this.#logIn(credentials.username, credentials.password);
      this.#login = { headers, expires: Date.now() + LOGIN_LIFE_MS };
    }
    return this.#login.headers;
  }

  async #logIn(username: string, password: string): Promise<Headers> {
    const request = { method: "POST", path: "/access/ticket", form: encode({ username, password }) } as const;
    const login = await this.#sendUntilAnswered(request, loginSchema).catch((error: unknown) => {
      // A wrong password is not offered twice, but an endpoint that was down may come back.
      if (error instanceof UnreachableError) this.#login = undefined;
      throw error;
    });
    if (!login.NeedTFA) return ticketHeaders(login.ticket, login.CSRFPreventionToken);
    throw new UserError(
      `${username} logs in with a second factor, which tfpx cannot supply`,
      "Create an API token, which needs none, and set TFPX_API_TOKEN to USER@REALM!NAME=SECRET.",
    );
  }
}

function ticketHeaders(ticket: string, csrfToken: string | undefined): Headers {
  return { cookie: `PVEAuthCookie=${ticket}`, ...(csrfToken && { CSRFPreventionToken: csrfToken }) };
}

/** 595 is not among these: it says that the other node is down. */
function isPassing(error: unknown): boolean {
  if (error instanceof PveError) return error.status > 595;
  return error instanceof UnreachableError && error.delivery === "interrupted";
}

function encodePath(path: ApiPath): string {
  // Such a segment would turn a request about a part into one about the whole.
  if (path.some((segment) => /^\.{0,2}$/.test(String(segment)))) {
    throw new UserError(`/${path.join("/")} is not a path of the API`, "Check the names of the node and the storage.");
  }
  return path.map((segment) => `/${encodeURIComponent(segment)}`).join("");
}

function encode(parameters: ApiParameters): string {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined) form.append(name, String(typeof value === "boolean" ? Number(value) : value));
  }
  return form.toString();
}
