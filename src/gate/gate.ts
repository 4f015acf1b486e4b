import { setMaxListeners } from "node:events";
import { createSecureContext, type SecureContext } from "node:tls";
import type { Survey } from "../project/gating.ts";
import type { ProviderTraits } from "../providers/schema.ts";
import { addressOf } from "../pve/transport/proxy.ts";
import { remember } from "../support/collections.ts";
import { nextStepOf } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";
import { withPrivateDirectory } from "../terraform/child.ts";
import { type CertificateAuthority, createAuthority } from "./certificates.ts";
import { type ConnectAnswer, listen, type ProxyHandler, type Serve } from "./proxy/listener.ts";
import { forward, tunnel } from "./proxy/other-hosts.ts";
import { Router } from "./proxy/router.ts";
import { Upstream } from "./proxy/upstream.ts";
import type { Run } from "./requests/held-write.ts";
import type { Hook } from "./requests/hooks.ts";
import { Interceptor } from "./requests/interceptor.ts";
import { nameUnclaimed } from "./requests/lost-reply.ts";
import { PATIENCE, type TaskTimings } from "./requests/tasks.ts";
import type { CopyLimits } from "./scheduling/copies.ts";
import { cacheDirectory, Memory } from "./scheduling/memory.ts";
import { Paces } from "./scheduling/paces.ts";
import { Progress, summaryOf } from "./scheduling/progress.ts";
import { Queue } from "./scheduling/queue.ts";
import { proxyVariables, trustVariables } from "./setup/environment.ts";

const PROGRESS_EVERY_MS = 500;

interface GateOptions {
  readonly survey: Survey;
  readonly copies: CopyLimits;
  /** The user's own, with their proxy and their authorities. */
  readonly env: Environment;
  /** Tells a person one thing. */
  readonly say: (message: string) => void;
  /** Once it has fired, no guest is made or destroyed that has not been begun. */
  readonly interrupted?: AbortSignal;
  readonly patience?: TaskTimings;
}

/** Opens the gate for as long as `use` runs. `env` is the environment that puts a child behind it. */
export function withGate<Result>(
  options: GateOptions,
  use: (gate: Gate, env: Environment) => Promise<Result>,
): Promise<Result> {
  return withPrivateDirectory(async (directory) => {
    const { survey, env } = options;
    const authority = await createAuthority("tfpx gate");
    const gate = new Gate(options, authority);
    const trust = survey.routes.length > 0 ? trustVariables(authority.pem, directory, env) : {};
    const listener = await listen(gate);
    const ticker = setInterval(() => gate.tellProgress(), PROGRESS_EVERY_MS);
    // If tfpx died of its own fault, the child would lose its cluster in the middle of an apply.
    const survive = (error: unknown): void => gate.failed(error);
    process.on("uncaughtException", survive);
    try {
      return await use(gate, { ...env, ...proxyVariables(survey, listener, env), ...trust });
    } finally {
      clearInterval(ticker);
      listener.close();
      gate.close();
      process.off("uncaughtException", survive);
    }
  });
}

export class Gate implements ProxyHandler {
  /** How many requests to a cluster have come through. */
  requests = 0;
  readonly #closing = new AbortController();
  readonly #run: Run;
  readonly #router: Router;
  readonly #interceptor: Interceptor;
  readonly #paces: Paces;
  readonly #progress = new Progress();
  readonly #traits: Map<string, ProviderTraits>;
  readonly #upstreams = new Map<string, Upstream>();
  readonly #certificates = new Map<string, Promise<SecureContext>>();
  readonly #reported = new Set<string>();

  constructor(
    private readonly options: GateOptions,
    private readonly authority: CertificateAuthority,
  ) {
    const { survey, copies, env, say, interrupted, patience = PATIENCE } = options;
    this.#run = { queue: new Queue(), tasks: new Map(), patience, closed: this.#closing.signal, say, repeats: 0 };
    // Every task in flight listens.
    setMaxListeners(0, this.#closing.signal);
    this.#router = new Router(survey);
    this.#paces = new Paces(copies, new Memory(cacheDirectory(env)), say);
    this.#interceptor = new Interceptor(this.#run, this.#paces, interrupted, (error) => this.failed(error));
    this.#traits = new Map(survey.traits);
  }

  /** Keeps VMIDs from being handed out. */
  reserve(vmids: Iterable<number>): void {
    for (const vmid of vmids) this.#interceptor.reserved.add(vmid);
  }

  /** Has each write to a guest, and each start, stop and reboot, wait for `hook`. Hooks run in the order given. */
  before(hook: Hook): void {
    this.#interceptor.hooks.push(hook);
  }

  /** Replaces a provider's usual deadlines with those of a plan. */
  setDeadlines(provider: string, deadlinesMs: ProviderTraits["deadlinesMs"]): void {
    const traits = this.#traits.get(provider);
    if (traits) this.#traits.set(provider, { ...traits, deadlinesMs: { ...traits.deadlinesMs, ...deadlinesMs } });
  }

  async connect(provider: string, url: URL): Promise<ConnectAnswer> {
    const serve = this.#serveFor(provider, url);
    if (!serve) return { tunnel: (socket) => tunnel(socket, url, ...this.#usersProxy(provider)) };
    const { host } = addressOf(url);
    const issue = async (): Promise<SecureContext> => createSecureContext(await this.authority.issue([host]));
    return { serve, context: await remember(this.#certificates, host, issue) };
  }

  async plain(provider: string, url: URL): Promise<Serve> {
    return this.#serveFor(provider, url) ?? ((request, response) => forward(request, response, url, this.options.env));
  }

  /** Says each thing once. The text of a fault could quote a request, so only its kind is given. */
  failed(error: unknown): void {
    const kind = error instanceof Error ? error.name : "unknown";
    const message =
      error instanceof UserError
        ? `${error.message}. ${nextStepOf(error)}`
        : `warning: the gate met a fault (${kind}) and lets the request through unscheduled. Please report this.`;
    if (!this.#reported.has(message)) this.options.say(message);
    this.#reported.add(message);
  }

  tellProgress(): void {
    for (const line of this.#progress.news(this.#run.queue.backlogs(), Date.now())) this.options.say(line);
  }

  close(): void {
    this.#closing.abort();
    for (const upstream of this.#upstreams.values()) upstream.close();
    this.#paces.save();
    for (const line of summaryOf(this.#run.queue.totals, this.#run.repeats)) this.options.say(line);
    nameUnclaimed(this.#run);
  }

  /** A provider with a variable of its own ignores `HTTPS_PROXY`. */
  #usersProxy(provider: string): [configured: string | undefined, env: Environment] {
    const variable = this.#traits.get(provider)?.proxyVariable;
    return variable
      ? [this.options.env[variable] || undefined, { ...this.options.env, HTTPS_PROXY: "", https_proxy: "" }]
      : [undefined, this.options.env];
  }

  #serveFor(provider: string, url: URL): Serve | undefined {
    const traits = this.#traits.get(provider);
    const destination = traits && this.#router.destinationOf(provider, url);
    if (!destination) return undefined;
    const [, env] = this.#usersProxy(provider);
    const open = (): Upstream => new Upstream(destination, env, this.options.say);
    const upstream = remember(this.#upstreams, JSON.stringify([provider, destination]), open);
    const isRerouted = this.options.survey.endpoints.length > 0;
    return (request, response) => {
      this.requests++;
      const current = this.#traits.get(provider) ?? traits;
      return this.#interceptor.serve({ request, response, upstream, isRerouted, traits: current });
    };
  }
}
