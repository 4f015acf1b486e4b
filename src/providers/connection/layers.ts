import type { Connection } from "../../pve/connection.ts";
import type { Environment } from "../../support/io.ts";
import { bpgConnection } from "../bpg/connection.ts";
import { telmateConnection } from "../telmate/connection.ts";
import type { ConnectionSchema, ProviderBlock, Setting } from "./names.ts";

/** By provider. It is apart from the registry, so that `tfpx external` loads no table of fields. */
export const CONNECTIONS = new Map<string, ConnectionSchema>([
  ["bpg", bpgConnection],
  ["telmate", telmateConnection],
]);

/** The argument of a provider's block for a setting. */
export function argumentFor(provider: string, setting: Setting): string | undefined {
  return CONNECTIONS.get(provider)?.names[setting]?.[0];
}

/** The arguments of a provider block that bear on the connection, the endpoint first. */
export function connectionArguments(provider: string): string[] {
  return Object.values(CONNECTIONS.get(provider)?.names ?? {}).map(([argument]) => argument);
}

/** The variables with which a provider that has an empty block connects as tfpx does. They hold secrets. */
export function handOver(
  { connection: { names, apiPath = "" } }: { readonly connection: ConnectionSchema },
  { credentials, trust, proxy, headers }: Connection,
  endpoint: string,
): Environment {
  const values: Partial<Record<Setting, string>> = {
    ...(credentials.kind === "token"
      ? { token: `${credentials.id}=${credentials.secret}`, tokenId: credentials.id, tokenSecret: credentials.secret }
      : credentials),
    endpoint: endpoint + apiPath,
    insecure: String(trust.insecure),
    proxy,
    headers: headers && Object.entries(headers).flat().join(),
  };
  return {
    ...Object.fromEntries(Object.entries(names).map(([setting, [, name]]) => [name, values[setting as Setting]])),
    ...(trust.caFile && { SSL_CERT_FILE: trust.caFile }),
  };
}

export interface Found {
  readonly value: string;
  /** For people: `--endpoint`, `PM_API_URL`, or `endpoint at main.tf:3`. */
  readonly source: string;
}

/** One place that settings may come from. An empty value counts as unset, as it does for the providers. */
export interface Layer {
  readonly provider?: string;
  get(setting: Setting): Found | undefined;
}

export function variable(env: Environment, name: string): Found | undefined {
  const value = env[name];
  return value ? { value, source: name } : undefined;
}

/** Every provider's variables, those of `first` first. */
export function variableLayers(env: Environment, first?: string): Layer[] {
  const all = [...CONNECTIONS].sort(([a], [b]) => Number(b === first) - Number(a === first));
  return all.map(([provider, { names }]) => ({
    provider,
    get: (setting) => names[setting] && variable(env, names[setting][1]),
  }));
}

export function blockLayer(block: ProviderBlock | undefined): Layer {
  return {
    provider: block?.provider,
    get(setting: Setting): Found | undefined {
      const name = block && argumentFor(block.provider, setting);
      const value = name && block.arguments[name];
      if (value === undefined || value === "" || typeof value === "object") return undefined;
      return { value: String(value), source: `${name} at ${block?.location}` };
    },
  };
}

/** Why the block's arguments for these settings could not be evaluated, one sentence each. */
export function unknownArguments(block: ProviderBlock | undefined, settings: readonly Setting[]): string[] {
  return settings.flatMap((setting) => {
    const name = block && argumentFor(block.provider, setting);
    const value = name && block.arguments[name];
    return typeof value === "object" ? [`${block?.location}: ${name} could not be evaluated: ${value.unknown}`] : [];
  });
}

export function firstOf(layers: readonly Layer[], setting: Setting): Found | undefined {
  return layers.map((layer) => layer.get(setting)).find(Boolean);
}
