import { resolve } from "node:path";
import type { Connection, Trust } from "../../pve/connection.ts";
import { holderOf } from "../../pve/connection.ts";
import { unique } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { CREDENTIAL_SETTINGS, findCredentials, parseToken } from "./credentials.ts";
import {
  blockLayer,
  CONNECTIONS,
  type Found,
  firstOf,
  type Layer,
  unknownArguments,
  variable,
  variableLayers,
} from "./layers.ts";
import type { ProviderBlock } from "./names.ts";
import { isTrue, parseEndpoint, parseFingerprint, parseHeaders, splitValues } from "./values.ts";

export interface ConnectionFlags {
  readonly endpoint?: readonly string[];
  readonly caFile?: string;
  readonly fingerprint?: readonly string[];
  /** `false` overrules the provider block, so leave it undefined when the flag is not given. */
  readonly insecure?: boolean;
}

export interface ConnectionInputs {
  readonly flags: ConnectionFlags;
  readonly env: Environment;
  /** What a relative CA file is relative to. */
  readonly cwd: string;
  readonly block?: ProviderBlock;
}

type Traced = "endpoint" | "credentials" | "insecure" | "caFile" | "fingerprint" | "proxy" | "headers";

export interface ResolvedConnection extends Connection {
  /** Equal for connections that see the same thing. It holds no secret. */
  readonly key: string;
  /** Where each setting that is set came from, such as `TFPX_API_TOKEN` or `endpoint at main.tf:3`. */
  readonly sources: Readonly<Partial<Record<Traced, string>>>;
}

/** Nothing names the endpoint, or the credentials. */
export class MissingSettingError extends UserError {}

/** Takes each setting from the first of: a flag, a `TFPX_*` variable, the provider block, the providers' variables. */
export function resolveConnection(inputs: ConnectionInputs): ResolvedConnection {
  const { env, block } = inputs;
  const [fromBlock, fromVariables] = [blockLayer(block), variableLayers(env, block?.provider)];
  const usual = [fromBlock, ...fromVariables];
  const given = givenEndpoints(inputs);
  // The block's secrets are for the block's address, and its proxy is one more address from the configuration.
  const secretLayers = given ? [...fromVariables, fromBlock] : usual;
  const proxy = firstOf(given ? fromVariables : usual, "proxy");
  const headers = firstOf(secretLayers, "headers");

  const endpoint = given ?? providerEndpoints(block, env);
  const token = variable(env, "TFPX_API_TOKEN");
  const login = token ? parseToken(token) : findCredentials(secretLayers, fromBlock);
  if (!login) throw noCredentials(block);
  const { trust, sources } = resolveTrust(inputs, usual);

  const connection: Connection = {
    endpoints: endpoint.urls,
    credentials: login.credentials,
    trust,
    proxy: proxy?.value.trim(),
    headers: headers && parseHeaders(headers),
  };
  return {
    ...connection,
    key: keyOf(connection),
    sources: {
      endpoint: endpoint.source,
      credentials: login.source,
      ...sources,
      proxy: proxy?.source,
      headers: headers?.source,
    },
  };
}

function ownValues(
  inputs: ConnectionInputs,
  flag: string,
  values: readonly string[] | undefined,
  name: string,
): Found[] {
  if (!values?.length) return splitValues(variable(inputs.env, name));
  const source = `--${flag}`;
  const found = splitValues({ value: values.join(), source });
  // As from an unset shell variable. Going on without it could reach another cluster than the one meant.
  if (found.length === 0) throw new UserError(`${source} is empty`, "Give it a value, or leave it out.");
  return found;
}

interface Endpoints {
  readonly urls: readonly string[];
  readonly source: string;
}

/** Those of the flag or `TFPX_ENDPOINT`, which overrule the provider's. */
export function givenEndpoints(inputs: ConnectionInputs): Endpoints | undefined {
  const found = ownValues(inputs, "endpoint", inputs.flags.endpoint, "TFPX_ENDPOINT");
  const urls = unique(found.map((each) => parseEndpoint(each, { keepsPath: true })));
  return found[0] && { urls, source: found[0].source };
}

/** The one that the provider itself would use. */
export function providerEndpoints(block: ProviderBlock | undefined, env: Environment): Endpoints {
  // The provider ignores its variable when the block has the argument, so the variable may name another cluster,
  // where the same VMIDs are other guests.
  const [unknown] = unknownArguments(block, ["endpoint"]);
  if (unknown) throw new MissingSettingError(unknown, "Pass --endpoint https://HOST:8006, or set TFPX_ENDPOINT.");
  for (const layer of [blockLayer(block), ...variableLayers(env, block?.provider)]) {
    const found = layer.get("endpoint");
    const keepsPath = CONNECTIONS.get(layer.provider ?? "")?.apiPath !== undefined;
    if (found) return { urls: [parseEndpoint(found, { keepsPath })], source: found.source };
  }
  const variables = ["TFPX_ENDPOINT", ...[...CONNECTIONS.values()].map(({ names }) => names.endpoint[1])];
  throw new MissingSettingError(
    block ? `${block.location}: the provider block names no endpoint, nor does the environment` : "no endpoint is set",
    `Pass --endpoint https://HOST:8006, or set ${variables.slice(0, -1).join(", ")} or ${variables.at(-1)}.`,
  );
}

function noCredentials(block: ProviderBlock | undefined): MissingSettingError {
  const unknown = unknownArguments(block, CREDENTIAL_SETTINGS).join("\n");
  const absent = block
    ? `${block.location}: the provider block has no complete credentials, nor has the environment`
    : "no credentials are set";
  return new MissingSettingError(
    unknown || absent,
    "Set TFPX_API_TOKEN to USER@REALM!NAME=SECRET, or set the provider's own variables. Reading needs only the role PVEAuditor.",
  );
}

export function resolveTrust(
  inputs: ConnectionInputs,
  layers: readonly Layer[],
): { trust: Trust; sources: ResolvedConnection["sources"] } {
  const { flags, env, cwd, block } = inputs;
  const caFile = flags.caFile ? { value: flags.caFile, source: "--ca-file" } : variable(env, "TFPX_CA_FILE");
  const pins = ownValues(inputs, "fingerprint", flags.fingerprint, "TFPX_FINGERPRINT");
  // Whoever names what to trust wants it checked, whatever a place of lower rank says.
  const verify = (caFile ?? pins[0]) && { value: "false", source: (caFile ?? pins[0])?.source ?? "" };
  const hasDefault = block?.insecureByDefault && unknownArguments(block, ["insecure"]).length === 0;
  const insecure = [
    flags.insecure !== undefined && { value: String(flags.insecure), source: "--insecure" },
    Boolean(flags.caFile || flags.fingerprint?.length) && verify,
    variable(env, "TFPX_INSECURE"),
    verify,
    firstOf(layers, "insecure"),
    hasDefault && { value: "true", source: "the default of this version of the provider" },
  ].find((found) => typeof found === "object");
  return {
    trust: {
      insecure: insecure !== undefined && isTrue(insecure),
      caFile: caFile && resolve(cwd, caFile.value),
      fingerprints: pins.map(parseFingerprint),
    },
    sources: { insecure: insecure?.source, caFile: caFile?.source, fingerprint: pins[0]?.source },
  };
}

function keyOf({ endpoints, credentials, trust, proxy, headers = {} }: Connection): string {
  return JSON.stringify([endpoints, holderOf(credentials), trust, proxy?.replace(/^.*@/s, ""), Object.keys(headers)]);
}
