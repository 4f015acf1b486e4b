import * as z from "zod/mini";
import type { Guest } from "../pve/cluster.ts";
import type { Trust } from "../pve/connection.ts";
import type { JsonObject } from "../terraform/state.ts";
import { blockLayer, firstOf, type ProviderBlock, unknownArguments, variableLayers } from "./connection/layers.ts";
import { type ConnectionInputs, resolveTrust } from "./connection/resolve.ts";
import { parseEndpoint } from "./connection/values.ts";
import type { Provider } from "./provider.ts";
import { isBefore, type Version } from "./version.ts";

const MINUTE = 60_000;

/** How a provider behaves behind a proxy. */
export interface Habits {
  /** Its own variable, which carries nothing but the API. Without one it follows `HTTPS_PROXY` and `NO_PROXY`. */
  readonly proxyVariable?: string;
  /** Asks `nextid?vmid=` about the id that a bare call has just given it. */
  readonly confirmsVmids: boolean;
  /** Takes a task that ends in `WARNINGS: n` for a failure, and starts the guest again. */
  readonly failsOnWarnings: boolean;
  /** For creating a guest, time in a queue included. */
  readonly deadlinesMs: Readonly<Partial<Record<Guest["type"], number>>>;
  /** The argument of its block that caps how many resources it works on at once. */
  readonly throttle?: { readonly argument: string; readonly byDefault: number };
}

/** Why a provider's requests would not reach the gate. */
export interface Obstacle {
  readonly cause: string;
  readonly cure: string;
}

/** The way from one provider block to its cluster. */
export interface Route {
  readonly provider: Provider["name"];
  /** Undefined where it cannot be known before the run. */
  readonly url: URL | undefined;
  /** What the gate accepts of the cluster. */
  readonly trust: Trust;
  readonly proxy: string | undefined;
}

/** @param version Undefined if any version may turn up. */
export function habitsOf({ name }: Provider, version: Version | undefined): Habits {
  if (name === "bpg") {
    return { confirmsVmids: true, failsOnWarnings: false, deadlinesMs: { qemu: 30 * MINUTE, lxc: 20 * MINUTE } };
  }
  const isOlderThan = (other: string): boolean => version !== undefined && isBefore(version, other);
  return {
    proxyVariable: "PM_PROXY",
    confirmsVmids: false,
    failsOnWarnings: !version || isOlderThan("3.0.0"),
    deadlinesMs: isOlderThan("3.0.1-rc7") ? {} : { qemu: 20 * MINUTE, lxc: 20 * MINUTE },
    throttle: { argument: "pm_parallel", byDefault: isOlderThan("3.0.1-rc5") ? 4 : 1 },
  };
}

const timeoutsSchema = z.object({
  clone: z.catch(z.array(z.unknown()), []),
  timeout_clone: z.catch(z.optional(z.number()), undefined),
  timeout_create: z.catch(z.optional(z.number()), undefined),
  timeouts: z.catch(z.optional(z.object({ create: z.string() })), undefined),
});

/** The deadline that a planned guest sets for its own creation. */
export function ownDeadlineMs(kind: Guest["type"], planned: JsonObject): number | undefined {
  const { clone, timeout_clone, timeout_create, timeouts } = timeoutsSchema.parse(planned);
  const units: Record<string, number> = { h: 60 * MINUTE, m: MINUTE, s: 1000, ms: 1 };
  const parts = [...(timeouts?.create ?? "").matchAll(/([\d.]+)(h|ms|m|s)/g)];
  if (parts.length > 0) return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (units[unit] ?? 0), 0);
  const seconds = clone.length > 0 ? timeout_clone : timeout_create;
  // The plugin SDK cuts a bpg container short after 20 minutes, whatever its arguments say.
  return seconds ? Math.min(seconds * 1000, kind === "lxc" ? 20 * MINUTE : Number.POSITIVE_INFINITY) : undefined;
}

/** Follows the provider's own rules, not those by which tfpx finds a cluster to read. */
export function routeOf(
  inputs: ConnectionInputs & { readonly block: ProviderBlock },
  version: Version,
  platform: string,
): { route: Route; obstacle: Obstacle | undefined } {
  const { block, env, cwd } = inputs;
  const layers = [blockLayer(block), ...variableLayers(env, block.provider).slice(0, 1)];
  const endpoint = unknownArguments(block, ["endpoint"]).length === 0 ? firstOf(layers, "endpoint") : undefined;
  const url = endpoint && new URL(parseEndpoint(endpoint, { keepsPath: false }));
  const proxy = firstOf(layers, "proxy")?.value.trim();
  const route = { provider: block.provider, url, trust: resolveTrust(inputs, layers).trust, proxy };
  const verifies =
    url?.protocol !== "http:" && !resolveTrust({ flags: {}, env: {}, cwd, block }, layers).trust.insecure;
  const own = block.provider === "bpg" ? bpgObstacle(url, endpoint?.source, version) : telmateObstacle(block);
  return { route, obstacle: own ?? (verifies ? trustObstacle(block, platform) : undefined) };
}

function bpgObstacle(url: URL | undefined, source: string | undefined, version: Version): Obstacle | undefined {
  if (isBefore(version, "0.39.0")) {
    return { cause: "bpg/proxmox ignores proxies before 0.39", cure: "Upgrade the provider to 0.39 or later." };
  }
  if (!url || !/^(localhost|127(\.\d+){3}|\[::1\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/.test(url.hostname))
    return undefined;
  return {
    cause: `bpg/proxmox uses no proxy for ${url.hostname} (${source})`,
    cure: "Write the endpoint with any other name, such as the node's, even one that resolves to loopback.",
  };
}

function telmateObstacle(block: ProviderBlock): Obstacle | undefined {
  if (block.arguments.pm_proxy_server === undefined) return undefined;
  return {
    cause: `${block.location}: pm_proxy_server in the provider block overrules the gate's PM_PROXY`,
    cure: "Remove it and set PM_PROXY to that proxy, which the gate then uses itself.",
  };
}

function trustObstacle({ provider }: ProviderBlock, platform: string): Obstacle | undefined {
  if (platform !== "darwin" && platform !== "win32") return undefined;
  const setting = provider === "bpg" ? "insecure" : "pm_tls_insecure";
  return {
    cause: `the provider verifies TLS, and on ${platform === "darwin" ? "macOS" : "Windows"} it cannot be made to trust the gate`,
    cure: `Set ${setting} = true and pass --ca-file or --fingerprint, so that the gate verifies the cluster in its place.`,
  };
}
