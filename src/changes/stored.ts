import { isAbsolute, relative, resolve, sep } from "node:path";
import * as z from "zod/mini";
import type { Plain } from "../hcl/values.ts";
import { UserError } from "../support/errors.ts";
import { gitTop } from "../support/files.ts";
import { parseJson } from "../support/text.ts";
import { jsonObject } from "../terraform/state.ts";
import { realPath } from "./file-edits.ts";

// The parts that saved changes and journal entries share. A change to these needs a new version of both.

const MOST_NESTING = 64;

function isShallow(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth < MOST_NESTING && Object.values(value).every((item) => isShallow(item, depth + 1));
}

const plain = z.custom<Plain>((value) => value !== undefined && isShallow(value));
const filePath = z.string().check(z.regex(/^[^\0]+$/));
const offset = z.int().check(z.gte(0));
const attribute = { address: z.string(), path: z.array(z.union([z.string(), offset])).check(z.minLength(1)) };

export const editSchema = z.object({
  kind: z.literal("edit"),
  path: filePath,
  digest: z.string(),
  edits: z.array(z.object({ start: offset, expected: z.string(), replacement: z.string() })),
});

export const wholeFileSchema = z.object({
  kind: z.enum(["create", "delete"]),
  path: filePath,
  text: z.string(),
  mode: z.optional(offset.check(z.lte(0o777))),
});

const stateChangeSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("set"), ...attribute, expected: z.optional(plain), value: z.optional(plain) }),
  z.object({ kind: z.enum(["insert-element", "remove-element"]), ...attribute, element: plain }),
  z.object({
    kind: z.enum(["add-instance", "remove-instance"]),
    address: z.string(),
    provider: z.string(),
    instance: jsonObject.check(z.refine((instance) => isShallow(instance))),
    matchedBy: z.optional(z.string()),
    secrets: z.optional(
      z.record(
        z.string(),
        z.pipe(
          z.unknown(),
          z.transform(() => null),
        ),
      ),
    ),
  }),
]);

/** A change set apart from its files. */
export const changeShape = {
  summary: z.string(),
  state: z.array(stateChangeSchema),
  intents: z.array(
    z.object({
      address: z.string(),
      argument: z.optional(z.string()),
      value: z.optional(plain),
      expected: z.optional(plain),
      follows: z.optional(z.boolean()),
      observed: z.optional(z.record(z.string(), z.string())),
    }),
  ),
  undoNote: z.optional(z.string()),
  undoes: z.optional(z.string()),
};

export function storedPath(directory: string, path: string): string {
  return relative(realPath(directory), realPath(path)).replaceAll(sep, "/");
}

const OFF_LIMITS = /^\.(git|terraform|terragrunt-cache|tfpx)$/i;

/** Where a stored path leads, through any links. With neither `outside` nor `into`, to one of the repository's own files. */
interface Reach {
  readonly target: string;
  /** The repository that it leaves, or without one the root module. */
  readonly outside: string | undefined;
  /** The tool's directory that it enters. */
  readonly into: string | undefined;
}

export function reachOf(directory: string, path: string): Reach {
  const module = realPath(directory);
  const root = gitTop(module) ?? module;
  const target = realPath(resolve(module, path));
  const steps = relative(root, target).split(sep);
  const leaves = isAbsolute(path) || steps[0] === ".." || isAbsolute(relative(root, target));
  return { target, outside: leaves ? root : undefined, into: steps.find((step) => OFF_LIMITS.test(step)) };
}

export interface StoredFormat<Value> {
  /** The value of `format`, and the words for it in messages. */
  readonly name: string;
  readonly version: number;
  readonly schema: z.ZodMiniType<Value>;
  readonly ifDamaged: string;
}

const envelopeSchema = z.object({ format: z.string(), version: z.number() });

export function isInFormat(text: string, { name }: StoredFormat<unknown>): boolean {
  return envelopeSchema.safeParse(parseJson(text)).data?.format === name;
}

export function parseStored<Value>(path: string, text: string, format: StoredFormat<Value>): Value {
  const json = parseJson(text);
  const envelope = envelopeSchema.safeParse(json).data;
  if (envelope?.format !== format.name) {
    throw new UserError(
      `${path}: not a ${format.name}${json === undefined ? " (invalid JSON)" : ""}`,
      format.ifDamaged,
    );
  }
  if (envelope.version > format.version) {
    throw new UserError(`${path}: a ${format.name} of version ${envelope.version}, from a newer tfpx`, "Upgrade tfpx.");
  }
  const parsed = format.schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const place = parsed.error.issues[0]?.path.join(".");
  throw new UserError(`${path}: a damaged ${format.name} (${place} is missing or invalid)`, format.ifDamaged);
}

export function formatStored<Value>({ name, version }: StoredFormat<Value>, value: Value): string {
  return `${JSON.stringify({ format: name, version, ...value }, null, 2)}\n`;
}
