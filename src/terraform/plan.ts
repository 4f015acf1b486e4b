import * as z from "zod/mini";
import { UserError } from "../support/errors.ts";
import { type AttributePath, valueAt } from "./attribute-path.ts";
import { type Json, type JsonObject, jsonObject } from "./state.ts";

export interface Plan {
  readonly changes: readonly ResourceChange[];
  /** What the refresh found changed. An object that has vanished shows only here, as `["delete"]`. */
  readonly drift: readonly ResourceChange[];
  /** What each data source gave this plan, by address. One that is read only at apply is among `changes`. */
  readonly data: ReadonlyMap<string, JsonObject>;
  readonly errored: boolean;
  /** The root module's, with secrets in clear. */
  readonly variables: Readonly<Record<string, unknown>>;
  /** Those of them that have no default. */
  readonly requiredVariables?: readonly string[];
  /** By the address of each object in state, the blocks that it depends on, directly or not. They have no keys. */
  readonly dependencies?: ReadonlyMap<string, readonly string[]>;
}

/** `before` and `after` hold secrets in clear. */
export interface ResourceChange {
  readonly address: string;
  readonly previousAddress: string | undefined;
  readonly mode: string;
  readonly type: string;
  /** Such as `registry.opentofu.org/NAMESPACE/TYPE`. */
  readonly provider?: string | undefined;
  readonly isDeposed: boolean;
  /** An `import` block brings it into state. */
  readonly isImporting: boolean;
  /** Such as `["no-op"]`, `["update"]` or `["delete", "create"]`. */
  readonly actions: readonly string[];
  readonly reason: string | undefined;
  readonly before: JsonObject | undefined;
  readonly after: JsonObject | undefined;
  /** Shaped like `after`, with `true` where a value is known only after apply. */
  readonly afterUnknown: JsonObject | undefined;
  /** Shaped like `before` and like `after`, with `true` where a value is sensitive. */
  readonly sensitive?: readonly (JsonObject | true | undefined)[];
  readonly replacePaths: readonly (readonly (string | number)[])[];
}

const marks = z.catch(z.optional(z.union([z.literal(true), jsonObject])), undefined);

const changeSchema = z.object({
  address: z.string(),
  previous_address: z.optional(z.string()),
  // The guard looks only at managed resources, so any other word would hide one from it.
  mode: z.enum(["managed", "data", "ephemeral"]),
  type: z.string(),
  provider_name: z.optional(z.string()),
  deposed: z.optional(z.string()),
  action_reason: z.optional(z.string()),
  change: z.object({
    actions: z.array(z.string()),
    before: z.nullish(jsonObject),
    after: z.nullish(jsonObject),
    importing: z.optional(z.unknown()),
    after_unknown: z.catch(z.optional(jsonObject), undefined),
    before_sensitive: marks,
    after_sensitive: marks,
    replace_paths: z.nullish(z.array(z.array(z.union([z.string(), z.number()])))),
  }),
});

const moduleSchema = z.object({
  resources: z.nullish(
    z.array(
      z.object({
        address: z.string(),
        mode: z.string(),
        values: z.nullish(jsonObject),
        depends_on: z.nullish(z.array(z.string())),
      }),
    ),
  ),
  get child_modules(): z.ZodMiniOptional<z.ZodMiniArray<typeof moduleSchema>> {
    return z.optional(z.array(moduleSchema));
  },
});

const planSchema = z.object({
  format_version: z.string().check(z.regex(/^[01]\./)),
  // The JSON form of a state lacks this, and would otherwise pass as an empty plan.
  planned_values: jsonObject,
  resource_changes: z.nullish(z.array(changeSchema)),
  resource_drift: z.nullish(z.array(changeSchema)),
  prior_state: z.nullish(z.object({ values: z.nullish(z.object({ root_module: z.optional(moduleSchema) })) })),
  configuration: z.optional(jsonObject),
  errored: z.optional(z.boolean()),
  variables: z.nullish(z.record(z.string(), z.object({ value: z.optional(z.unknown()) }))),
});

function toChange({ change, ...resource }: z.infer<typeof changeSchema>): ResourceChange {
  return {
    address: resource.address,
    previousAddress: resource.previous_address,
    mode: resource.mode,
    type: resource.type,
    provider: resource.provider_name,
    isDeposed: Boolean(resource.deposed),
    isImporting: Boolean(change.importing),
    actions: change.actions,
    reason: resource.action_reason,
    before: change.before ?? undefined,
    after: change.after ?? undefined,
    afterUnknown: change.after_unknown,
    sensitive: [change.before_sensitive, change.after_sensitive],
    replacePaths: change.replace_paths ?? [],
  };
}

type PriorModule = z.infer<typeof moduleSchema>;

function resourcesIn({ resources, child_modules = [] }: PriorModule = {}): NonNullable<PriorModule["resources"]> {
  return [...(resources ?? []), ...child_modules.flatMap(resourcesIn)];
}

function requiredVariablesOf(configuration: JsonObject | undefined): string[] {
  const declared = Object.entries(valueAt(configuration, "root_module.variables") ?? {});
  return declared.flatMap(([name, variable]) => (valueAt(variable, "default") === undefined ? name : []));
}

function isMarkedAt(marks: Json | undefined, path: AttributePath): boolean {
  const hasMark = (inner: Json | undefined): boolean =>
    inner === true || (typeof inner === "object" && !!inner && Object.values(inner).some(hasMark));
  return path.some((_, depth) => valueAt(marks, path.slice(0, depth)) === true) || hasMark(valueAt(marks, path));
}

/** Whether a value, or any part of it, is known only after apply. */
export function isUnknownAt({ afterUnknown }: ResourceChange, path: AttributePath): boolean {
  return isMarkedAt(afterUnknown, path);
}

/** Whether a value, or any part of it, is sensitive before or after the change. */
export function isSensitiveAt({ sensitive = [] }: ResourceChange, path: AttributePath): boolean {
  return sensitive.some((marks) => isMarkedAt(marks, path));
}

/** Reads what `show -json PLAN` prints. */
export function parsePlan(text: string, name: string): Plan {
  try {
    const plan = planSchema.parse(JSON.parse(text.trimStart()));
    const [changes, drift] = [plan.resource_changes ?? [], plan.resource_drift ?? []];
    const variables = Object.fromEntries(Object.entries(plan.variables ?? {}).map(([key, { value }]) => [key, value]));
    const prior = resourcesIn(plan.prior_state?.values?.root_module);
    return {
      changes: changes.map(toChange),
      drift: drift.map(toChange),
      data: new Map(prior.filter(({ mode }) => mode === "data").map(({ address, values }) => [address, values ?? {}])),
      errored: plan.errored ?? false,
      variables,
      requiredVariables: requiredVariablesOf(plan.configuration),
      dependencies: new Map(prior.map(({ address, depends_on: blocks }) => [address, blocks ?? []])),
    };
  } catch (error) {
    const place = error instanceof z.core.$ZodError && error.issues[0]?.path.slice(0, 3).join(".");
    const cause = place ? ` (${place} is missing or invalid)` : error instanceof SyntaxError ? " (invalid JSON)" : "";
    throw new UserError(`${name}: not a plan in JSON format 1${cause}`, "Use what `show -json PLAN` prints.");
  }
}
