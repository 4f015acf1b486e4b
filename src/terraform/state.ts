import * as z from "zod/mini";
import { UserError } from "../support/errors.ts";
import { parseJson } from "../support/text.ts";
import { formatAddress, type InstanceKey, type ResourceMode } from "./address.ts";

/** A little under the longest string that Node can hold. */
export const STATE_LIMIT_MIB = 500;

export type Json = string | number | boolean | null | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

export interface State {
  readonly lineage: string;
  readonly serial: number;
  /** Without deposed objects. */
  readonly instances: readonly StateInstance[];
}

export interface StateInstance {
  readonly address: string;
  /** Such as `module.vm["a"]`; empty in the root module. */
  readonly module: string;
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
  readonly key: InstanceKey;
  readonly provider: ProviderReference;
  readonly attributes: JsonObject;
  readonly tainted: boolean;
  /** The top-level attributes that are marked sensitive, in whole or in part. */
  readonly sensitive: readonly string[];
}

export interface ProviderReference {
  /** `namespace/type`, in lower case and without the registry's host. */
  readonly source: string;
  readonly alias?: string | undefined;
  /** The module that holds the provider block; empty for the root module. */
  readonly module: string;
  /** Under OpenTofu's `for_each` on a provider block. */
  readonly key?: string | undefined;
  /** As state spells it. */
  readonly text: string;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Checks only the outermost level, since a full schema would copy every attribute of every resource. */
export const jsonObject = z.custom<JsonObject>(isObject);

export const headerSchema = z.object({ version: z.literal(4), serial: z.int(), lineage: z._default(z.string(), "") });

const instanceSchema = z.object({
  index_key: z.optional(z.union([z.string(), z.number()])),
  status: z.optional(z.string()),
  deposed: z.optional(z.string()),
  provider: z.optional(z.string()),
  attributes: z.optional(jsonObject),
  sensitive_attributes: z.catch(z.array(z.array(z.object({ value: z.unknown() }))), []),
});

const resourceSchema = z.object({
  module: z._default(z.string(), ""),
  mode: z.enum(["managed", "data", "ephemeral"]),
  type: z.string(),
  name: z.string(),
  provider: z._default(z.string(), ""),
  instances: z.nullish(z.array(instanceSchema)),
});

const stateSchema = z.extend(headerSchema, { resources: z.nullish(z.array(resourceSchema)) });

const PROVIDER = /^(?:(.*)\.)?provider(?:\["(?:[^"]*\/)?([^"/]+\/[^"/]+)"\]|\.([\w-]+))(?:\.([^.[]+)(?:\["(.*)"\])?)?/;

function parseProvider(text: string): ProviderReference {
  const [, module = "", source, legacyName = "", alias, key] = PROVIDER.exec(text) ?? [];
  return { source: (source ?? legacyName).toLowerCase(), alias, key, module, text };
}

function instancesOf(resource: z.infer<typeof resourceSchema>): StateInstance[] {
  const { module, mode, type, name } = resource;
  if (mode === "ephemeral") return [];
  const shared = parseProvider(resource.provider);
  return (resource.instances ?? [])
    .filter(({ deposed }) => !deposed)
    .map(({ index_key: key, attributes = {}, status, provider: own, sensitive_attributes: paths }) => {
      const provider = own ? parseProvider(own) : shared;
      const sensitive = paths.map(([step]) => String(step?.value));
      const address = formatAddress({ module, mode, type, name, key });
      return { address, module, mode, type, name, key, provider, attributes, sensitive, tainted: status === "tainted" };
    });
}

export function notAState(name: string, cause: string): UserError {
  return new UserError(
    `${name}: not a state that tfpx can read (${cause})`,
    "Use a state of format 4, as `state pull` prints it. If this one is damaged, restore it from a backup.",
  );
}

export function isEncryptedState(text: string): boolean {
  // Plain state has "resources" before any attribute that could bear this name.
  return /"(resources|outputs|encrypted_data)"\s*:/.exec(text)?.[1] === "encrypted_data";
}

/** Undefined when there is no state yet, which some backends print as nothing and others as a skeleton. */
export function parseState(text: string, name: string): State | undefined {
  if (text.trim() === "") return undefined;
  const json = parseJson(text);
  if (json === undefined) throw notAState(name, "it is not valid JSON");
  const parsed = stateSchema.safeParse(json);
  if (!parsed.success) throw notAState(name, `unexpected ${parsed.error.issues[0]?.path.join(".") || "content"}`);
  const { lineage, serial, resources } = parsed.data;
  if (lineage === "" && !resources?.length) return undefined;
  return { lineage, serial, instances: (resources ?? []).flatMap(instancesOf) };
}
