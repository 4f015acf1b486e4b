import type { Trust } from "../pve/connection.ts";
import { type Diagnostic, warning } from "../support/diagnostic.ts";
import { caveat } from "./attributes.ts";
import { argumentFor, blockLayer, firstOf, unknownArguments, variableLayers } from "./connection/layers.ts";
import type { ProviderBlock } from "./connection/names.ts";
import { type ConnectionInputs, resolveTrust } from "./connection/resolve.ts";
import { parseEndpoint } from "./connection/values.ts";
import { PROVIDERS } from "./registry.ts";
import type { Caveat } from "./schema.ts";
import type { Version } from "./version.ts";

/** The way from one provider block to its cluster. */
export interface Route {
  /** The provider's name. */
  readonly provider: string;
  /** Undefined where it cannot be known before the run. */
  readonly url: URL | undefined;
  /** What the gate accepts of the cluster. */
  readonly trust: Trust;
  readonly proxy: string | undefined;
}

/** Follows the provider's own rules, not those by which tfpx finds a cluster to read. */
export function routeOf(
  inputs: ConnectionInputs & { readonly block: ProviderBlock },
  version: Version,
  platform: string,
): { route: Route; obstacle: Diagnostic | undefined } {
  const { block, env, cwd } = inputs;
  const layers = [blockLayer(block), ...variableLayers(env, block.provider).slice(0, 1)];
  const found = unknownArguments(block, ["endpoint"]).length === 0 ? firstOf(layers, "endpoint") : undefined;
  const endpoint = found && { url: new URL(parseEndpoint(found, { keepsPath: false })), source: found.source };
  const proxy = firstOf(layers, "proxy")?.value.trim();
  const route = {
    provider: block.provider,
    url: endpoint?.url,
    trust: resolveTrust(inputs, layers).trust,
    proxy,
  };
  const verifies =
    route.url?.protocol !== "http:" && !resolveTrust({ flags: {}, env: {}, cwd, block }, layers).trust.insecure;
  const own = PROVIDERS.find(({ name }) => name === block.provider)?.obstacle?.(block, version, endpoint);
  const why = own ?? (verifies ? trustObstacle(block, platform) : undefined);
  return { route, obstacle: why && warning("not-gated", undefined, why.message, why.cures) };
}

function trustObstacle({ provider }: ProviderBlock, platform: string): Caveat | undefined {
  if (platform !== "darwin" && platform !== "win32") return undefined;
  return caveat(
    `the provider verifies TLS, and on ${platform === "darwin" ? "macOS" : "Windows"} it cannot be made to trust the gate`,
    `Set ${argumentFor(provider, "insecure")} = true and pass --ca-file or --fingerprint, so that the gate verifies the cluster in its place.`,
  );
}
