import { join } from "node:path";
import { attempt, LimitError, UserError } from "../../support/errors.ts";
import { locationOf } from "../../support/location.ts";
import { spendOnParsing, within } from "../budget.ts";
import { fileNamesIn } from "../files.ts";
import type { Files, SourceFile, Span } from "../source.ts";
import type { Attribute, Block, Body } from "../syntax/ast.ts";
import { parseFile } from "../syntax/parse.ts";
import { constantOf } from "../syntax/walk.ts";

/** A module's text, before it is given inputs. */
export interface ModuleDefinition {
  readonly directory: string;
  /** By `var.x`, `output.x`, `module.x`, `provider.NAME[.ALIAS]`, `TYPE.NAME` and `data.TYPE.NAME`, overrides applied. */
  readonly blocks: ReadonlyMap<string, Block>;
  readonly locals: ReadonlyMap<string, Attribute>;
  /** `terraform`, `moved`, `import` and the other blocks that have no name. */
  readonly settings: readonly Block[];
  /** Whatever these files declare is absent from the above. */
  readonly unreadable: readonly Unreadable[];
}

export interface Unreadable {
  readonly error: UserError;
  /** As much of it as could be decoded. */
  readonly text: string;
}

export type Dialect = "terraform" | "tofu";

const PREFIXES = new Map([
  ["resource", ""],
  ["data", "data."],
  ["ephemeral", "ephemeral."],
  ["module", "module."],
  ["variable", "var."],
  ["output", "output."],
  ["provider", "provider."],
]);

export function isConfigurationFile(name: string): boolean {
  return /^[^.].*\.(tf|tofu)(\.json)?$/.test(name);
}

function isOverride(name: string): boolean {
  return /(^|_)override\.(tf|tofu)(\.json)?$/.test(name);
}

/** In the order of loading. OpenTofu lets `x.tofu` hide `x.tf`; Terraform does not see it. */
function configurationFiles(names: readonly string[], dialect: Dialect): string[] {
  const present = new Set(names);
  const counts = (name: string): boolean => {
    const twin = name.replace(/\.tf(?=(\.json)?$)/, ".tofu");
    return dialect === "tofu" ? twin === name || !present.has(twin) : twin !== name;
  };
  const loaded = names.filter(isConfigurationFile).filter(counts);
  return [...loaded.filter((name) => !isOverride(name)), ...loaded.filter(isOverride)];
}

function nameOf(block: Block): string | undefined {
  const prefix = PREFIXES.get(block.type);
  const alias = block.type === "provider" ? constantOf(block.body.attributes.get("alias")?.value) : undefined;
  return prefix === undefined ? undefined : prefix + [...block.labels, ...(alias ? [alias] : [])].join(".");
}

/** A `dynamic` block counts as the type that it generates. */
export function generatedType(block: Block): string {
  return block.type === "dynamic" ? (block.labels[0] ?? "") : block.type;
}

/** An override replaces arguments whole and nested blocks by type, except that it merges `lifecycle`. */
function overridden(base: Body, override: Body): Body {
  const replaced = new Set(override.blocks.map(generatedType));
  const lifecycle = base.blocks.find(({ type }) => type === "lifecycle");
  const added = override.blocks.map((block) =>
    lifecycle && block.type === "lifecycle" ? { ...block, body: overridden(lifecycle.body, block.body) } : block,
  );
  return {
    ...base,
    attributes: new Map([...base.attributes, ...override.attributes]),
    blocks: [...base.blocks.filter((block) => !replaced.has(generatedType(block))), ...added],
  };
}

function declaredTwice(name: string, first: Span, second: Span): UserError {
  return new UserError(`${name} is also declared at ${locationOf(first)}`, "Remove one of the two.", { at: second });
}

/** A file that is too large is not left out like a faulty one, since Terraform does load it. */
function readSource(files: Files, path: string): SourceFile | UserError | undefined {
  const file = attempt(() => files.read(path));
  if (file instanceof LimitError) throw file;
  if (file && !(file instanceof UserError)) spendOnParsing(file);
  return file;
}

export function readDefinition(files: Files, directory: string, dialect: Dialect): ModuleDefinition {
  const [blocks, locals] = [new Map<string, Block>(), new Map<string, Attribute>()];
  const [settings, unreadable]: [Block[], Unreadable[]] = [[], []];

  const declare = (block: Block, overrides: boolean): void => {
    const name = nameOf(block);
    const earlier = name === undefined ? undefined : blocks.get(name);
    if (name && earlier && !overrides) throw declaredTwice(name, earlier, block);
    if (name) blocks.set(name, earlier ? { ...earlier, body: overridden(earlier.body, block.body) } : block);
    else if (block.type !== "locals") settings.push(block);
    for (const local of block.type === "locals" ? block.body.attributes.values() : []) {
      const first = locals.get(local.name);
      if (first && !overrides) throw declaredTwice(`local.${local.name}`, first, local);
      locals.set(local.name, local);
    }
  };

  const names = configurationFiles(fileNamesIn(files, directory), dialect);
  // All are paid for before any is parsed, so that a refusal is quick.
  const sources = within(undefined, () =>
    names.map((name) => [name, readSource(files, join(directory, name))] as const),
  );
  for (const [name, file] of sources) {
    const body = file instanceof UserError ? file : attempt(() => file && parseFile(file));
    if (!(body instanceof UserError)) for (const block of body?.blocks ?? []) declare(block, isOverride(name));
    // An override can change anything, so nothing is known without it.
    else if (isOverride(name)) throw body;
    else unreadable.push({ error: body, text: file instanceof UserError ? "" : (file?.text ?? "") });
  }
  return { directory, blocks, locals, settings, unreadable };
}
