import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape as decodePercent } from "node:querystring";
import { buffer } from "node:stream/consumers";
import * as z from "zod/mini";
import type { ProviderTraits } from "../../providers/schema.ts";
import { optionalText } from "../../pve/schemas.ts";
import { remember } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import { collect, hangUpOf, hasBody, headersToSend, streamReply, writeReply } from "../proxy/relay.ts";
import type { Upstream } from "../proxy/upstream.ts";
import type { Paces } from "../scheduling/paces.ts";
import { type Ask, type Reply, read, refusal } from "./api.ts";
import { type Form, parametersOf, without } from "./form.ts";
import { HeldWrite, type Run } from "./held-write.ts";
import { type Amendment, type Hook, type PowerRequest, powerRequestOf, runAfterwards, runHooks } from "./hooks.ts";
import { Needs } from "./needs.ts";
import { type GuestWrite, guestWriteOf, makesGuest } from "./operations.ts";
import { persistent, taskPath, withoutWarnings } from "./tasks.ts";
import { Vmids } from "./vmids.ts";

const API = "/api2/json";
/** PVE refuses a larger form. */
const FORM_LIMIT = 512 * 1024;
/** PVE's own status for a request that it could not deliver. A 404 would make a provider drop the guest from state. */
const NOT_DELIVERED = 595;

const VERBS: Readonly<Record<GuestWrite["action"], string>> = {
  create: "creating",
  destroy: "destroying",
  clone: "cloning",
  config: "configuring",
  resize: "resizing",
  move: "moving a disk of",
  migrate: "migrating",
  template: "converting",
};

const membersSchema = z.array(z.object({ name: optionalText, ip: optionalText }));

/** One client's request to a cluster. */
export interface ClientRequest {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly upstream: Upstream;
  readonly traits: ProviderTraits;
  /** Whether the upstream's endpoints stand in for what precedes `/api2` in the client's URL. */
  readonly isRerouted: boolean;
}

interface ParsedRequest extends ClientRequest {
  readonly target: string;
  /** Below `/api2/json`, and empty for anything else. */
  readonly path: string;
  readonly query: URLSearchParams;
  readonly hungUp: AbortSignal;
  readonly ask: Ask;
  /** Set once read. */
  body?: Buffer;
  /** Whether the cluster may have received the write. */
  isSent?: boolean;
  /** Whether a hook has amended it. */
  mustBeHeld?: boolean;
}

interface ClusterRecords {
  readonly needs: Needs;
  readonly vmids: Vmids;
  /** When each guest that this run makes was asked for. */
  readonly made: Map<number, number>;
}

/** Passes each request on, after holding it or amending its reply where that is called for. */
export class Interceptor {
  /** VMIDs that are never handed out. */
  readonly reserved = new Set<number>();
  readonly hooks: Hook[] = [];
  readonly #clusterNames = new Map<Upstream, Promise<string>>();
  readonly #records = new Map<string, ClusterRecords>();

  constructor(
    private readonly run: Run,
    private readonly paces: Paces,
    private readonly interrupted: AbortSignal | undefined,
    private readonly report: (error: unknown) => void,
  ) {}

  async serve(given: ClientRequest): Promise<void> {
    const call = parse(given);
    try {
      const isHandled = await this.#intervene(call).catch((error: unknown) => {
        if (
          call.isSent ||
          call.mustBeHeld ||
          call.hungUp.aborted ||
          this.run.closed.aborted ||
          error instanceof UserError
        )
          throw error;
        this.report(error);
        return false;
      });
      if (!isHandled) await passOn(call);
    } catch (error) {
      if (error instanceof UserError) this.report(error);
      if (call.response.writableEnded) return;
      // An error status would invite the provider to repeat a write that may have been carried out.
      if (error instanceof UserError) writeReply(refusal(NOT_DELIVERED, error.message), call.response);
      else call.response.destroy();
    }
  }

  async #intervene(call: ParsedRequest): Promise<boolean> {
    const { method = "", headers } = call.request;
    const write = guestWriteOf(method, call.path);
    const isForm = !headers["transfer-encoding"] && Number(headers["content-length"] ?? 0) <= FORM_LIMIT;
    const asked = write ?? powerRequestOf(method, call.path);
    if (asked && isForm) call.body = await buffer(call.request);
    const amendments = asked && this.hooks.length > 0 ? await this.#runHooks(call, asked) : [];
    if (write && isForm) {
      await this.#hold(call, write, amendments);
      return true;
    }
    // `tfpx external` asks whether a VMID exists, and does not mean to use it.
    const reply = method === "GET" && headers["user-agent"] !== "tfpx" ? await this.#amendedRead(call) : undefined;
    if (reply) writeReply(reply, call.response);
    return reply !== undefined;
  }

  async #runHooks(call: ParsedRequest, asked: GuestWrite | PowerRequest): Promise<Amendment[]> {
    const parameters = parametersOf(formOf(call));
    const vmid = Number((asked.action === "clone" ? parameters.newid : asked.vmid) ?? parameters.vmid);
    const abandoned = AbortSignal.any([call.hungUp, this.run.closed]);
    const amendments = await runHooks(this.hooks, { ...asked, vmid, parameters, abandoned });
    abandoned.throwIfAborted();
    // A later fault would let the request through as it came.
    call.mustBeHeld = amendments.some((each) => each.without || each.afterwards);
    return amendments;
  }

  async #hold(call: ParsedRequest, write: GuestWrite, amendments: readonly Amendment[]): Promise<void> {
    const { request, response, upstream, traits, ask, hungUp } = call;
    const since = Date.now();
    const { needs, vmids, made } = await this.#recordsOf(call);
    const dropped = amendments.flatMap((each) => each.without ?? []);
    const form = without(formOf(call), dropped);
    const parameters = parametersOf(form);
    if (makesGuest(write)) vmids.remember(Number(parameters.newid ?? parameters.vmid));
    const { effects, claims } = await needs.of(write, parameters, ask);
    if (makesGuest(write)) made.set(effects.vmid, since);
    const verb = write.action === "clone" && effects.copies.length > 0 ? "copying" : VERBS[write.action];
    // A guest that has been begun is finished before others are.
    const [rank, patienceMs] = [made.get(effects.vmid), traits.deadlinesMs[write.type]];
    const work = { claims, since, rank, verb, subject: String(effects.vmid), patienceMs };
    const { target, body } = form;
    const length = dropped.length > 0 && { "content-length": body.length };
    const headers = { ...headersToSend(request, "accept-encoding"), ...length };
    const send = async (): Promise<Reply> => {
      call.isSent = true;
      return collect(await upstream.send({ method: request.method ?? "", target, headers, body }));
    };
    const answer = (reply: Reply): void => writeReply(reply, response);
    // Any other write is a step in the middle of a resource's change, which a refusal would leave half done.
    const isFirstStep = makesGuest(write) || (write.action === "destroy" && !made.has(effects.vmid));
    const interrupted = isFirstStep ? this.interrupted : undefined;
    const afterwards = amendments.some((each) => each.afterwards) ? () => runAfterwards(amendments) : undefined;
    const exchange = { write, send, answer, ask, hungUp, interrupted, afterwards };
    await new HeldWrite(work, effects, exchange, this.run).carryOut();
  }

  async #amendedRead(call: ParsedRequest): Promise<Reply | undefined> {
    const { path, query, traits, ask } = call;
    const search = query.size > 0 ? `?${query}` : "";
    if (path === "/cluster/nextid") {
      const [{ vmids }, reply] = await Promise.all([this.#recordsOf(call), ask(path + search)]);
      if (query.has("vmid")) return vmids.check(reply, Number(query.get("vmid")));
      return vmids.next(reply, ask, { willConfirm: traits.confirmsVmids });
    }
    const [, upid = "", part] = /^\/nodes\/[^/]+\/tasks\/([^/]+)\/(status|log)$/.exec(path) ?? [];
    const followed = this.run.tasks.get(upid);
    if (part === "log") return followed && ask(`${taskPath(followed.upid)}/log${search}`);
    if (!part || !(followed || traits.failsOnWarnings)) return undefined;
    const reply = await (followed ? followed.status(persistent(ask, this.run)) : ask(`${taskPath(upid)}/status`));
    const cured = traits.failsOnWarnings ? withoutWarnings(reply) : undefined;
    if (cured) this.run.say(`a task ended with warnings and counts as done. Read them: pvenode task log '${upid}'`);
    return cured ?? reply;
  }

  /** Two endpoints may be nodes of one cluster, and then share its locks and its VMIDs. */
  async #recordsOf({ request, upstream, ask }: ParsedRequest): Promise<ClusterRecords> {
    const name = await remember(this.#clusterNames, upstream, async () => {
      const members = (await read(ask, "/cluster/status", membersSchema)) ?? [];
      return JSON.stringify(members.map((member) => `${member.name} ${member.ip}`).sort());
    });
    // Credentials that may not list the nodes must not make all clusters one in memory.
    const cluster = name === "[]" ? (request.headers.host ?? "") : name;
    return remember(this.#records, name, () => ({
      needs: new Needs(String(this.#records.size), (storage, label) => this.paces.of(cluster, storage, label)),
      vmids: new Vmids(this.reserved),
      made: new Map(),
    }));
  }
}

function parse(call: ClientRequest): ParsedRequest {
  const { request, response, upstream, isRerouted } = call;
  const whole = (request.url ?? "/").replace(/^http:\/\/[^/]*/, "");
  const target = isRerouted ? whole.replace(/^[^?]*?(?=\/api2\/)/, "") : whole;
  const [, prefix = "", path = "", query] = /^([^?]*?)\/api2\/json(\/[^?]*)(?:\?(.*))?$/.exec(target) ?? [];
  const headers = headersToSend(request, "accept-encoding", "content-length", "content-type");
  return {
    ...call,
    target,
    path: decodePercent(path).replace(/\/+/g, "/").replace(/\/$/, ""),
    query: new URLSearchParams(query),
    hungUp: hangUpOf(response),
    ask: async (below) =>
      collect(await upstream.send({ method: "GET", target: prefix + API + below, headers, isOwn: true })),
  };
}

function formOf({ request, target, body = Buffer.alloc(0) }: ParsedRequest): Form {
  return { target, body, isJson: body.length > 0 && (request.headers["content-type"] ?? "").includes("json") };
}

async function passOn({ request, response, upstream, target, body, hungUp }: ParsedRequest): Promise<void> {
  const outgoing = { method: request.method ?? "", target, headers: headersToSend(request), signal: hungUp };
  await streamReply(
    await upstream.send({ ...outgoing, body: body ?? (hasBody(request) ? request : undefined) }),
    response,
  );
}
