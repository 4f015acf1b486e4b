import { UserError } from "../support/errors.ts";

/** A `for_each` key, a `count` index, or undefined for a block with neither. */
export type InstanceKey = string | number | undefined;

export type ResourceMode = "managed" | "data";

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

export interface InstanceAddress {
  readonly module: readonly ModuleStep[];
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
  readonly key: InstanceKey;
}

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };
const UNESCAPES = new Map(Object.entries(ESCAPES).map(([character, escaped]) => [escaped, character]));

/** Quotes, template openers, and whatever Go's `unicode.IsPrint` rejects. */
const NEEDS_ESCAPE = /["\\]|[$%](?=\{)|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const ESCAPE = /\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})/.source;
const ESCAPED = new RegExp(String.raw`${ESCAPE}|\$\$\{|%%\{`, "g");
/** An index of more digits would be rounded, and then name another instance. */
const STEP = new RegExp(
  String.raw`([\p{ID_Start}_][\p{ID_Continue}-]*)(?:\[\s*(?:(\d{1,15})|"((?:[^"\\]|${ESCAPE})*)")\s*\])?(?:\.(?!$)|$)`,
  "uy",
);

function escapeCharacter(character: string): string {
  if (character === "$" || character === "%") return character + character;
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  return ESCAPES[character] ?? (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
}

function unescapeSequence(sequence: string): string {
  if (!sequence.startsWith("\\")) return sequence.slice(1);
  return UNESCAPES.get(sequence) ?? String.fromCodePoint(Number.parseInt(sequence.slice(2), 16));
}

/** `["x"]`, `[0]` or nothing. */
export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  return typeof key === "number" ? `[${key}]` : `["${key.replace(NEEDS_ESCAPE, escapeCharacter)}"]`;
}

/** `module.a["x"].module.b`, or nothing for the root module. */
export function formatModule(module: readonly ModuleStep[]): string {
  return module.map(({ name, key }) => `module.${name}${formatKey(key)}`).join(".");
}

/** `module` is a list of steps, or their printed form as state holds it. */
export function formatAddress(
  address: Omit<InstanceAddress, "module"> & { readonly module: string | readonly ModuleStep[] },
): string {
  const { module, mode, type, name, key } = address;
  const prefix = typeof module === "string" ? module : formatModule(module);
  return `${prefix && `${prefix}.`}${mode === "data" ? "data." : ""}${type}.${name}${formatKey(key)}`;
}

function stepsOf(text: string): ModuleStep[] | undefined {
  const steps: ModuleStep[] = [];
  STEP.lastIndex = 0;
  while (STEP.lastIndex < text.length) {
    const match = STEP.exec(text);
    if (!match) return undefined;
    const [, name = "", index, quoted] = match;
    steps.push({ name, key: index === undefined ? quoted?.replace(ESCAPED, unescapeSequence) : Number(index) });
  }
  return steps;
}

/** An address as `-target` takes it: a module, a resource, or one instance of either. */
export interface Target {
  readonly module: readonly ModuleStep[];
  readonly resource?: Omit<InstanceAddress, "module">;
}

function targetOf(text: string): Target | undefined {
  const steps = stepsOf(text);
  if (!steps) return undefined;
  const takeKeyword = (word: string): boolean =>
    steps[0]?.name === word && steps[0].key === undefined && !!steps.shift();
  const module: ModuleStep[] = [];
  while (takeKeyword("module")) {
    const step = steps.shift();
    if (!step) return undefined;
    module.push(step);
  }
  if (steps.length === 0) return { module };
  const mode = takeKeyword("data") ? "data" : "managed";
  const [type, last, ...extra] = steps;
  if (!type || !last || type.key !== undefined || extra.length > 0) return undefined;
  return { module, resource: { mode, type: type.name, name: last.name, key: last.key } };
}

function notAnAddress(text: string, what: string): UserError {
  return new UserError(
    `${JSON.stringify(text)} is not the address of ${what}`,
    `Write it as \`state list\` prints it, in single quotes so that the shell keeps the inner ones: 'module.app.TYPE.NAME["key"]'.`,
  );
}

/** Parses an ADDRESS argument. */
export function parseTarget(text: string): Target {
  const target = text.trim() === "" ? undefined : targetOf(text.trim());
  if (!target) throw notAnAddress(text, "a module or a resource");
  return target;
}

export function parseAddress(text: string): InstanceAddress {
  const target = targetOf(text.trim());
  if (!target?.resource) throw notAnAddress(text, "a resource instance");
  return { module: target.module, ...target.resource };
}

/**
 * Whether `-target` would select this instance. Only the last step of a target stands for all its keys:
 * `module.a` covers `module.a[0].t.n`, but `module.a.t.n` does not.
 */
export function matchesTarget(target: Target, address: InstanceAddress | string): boolean {
  const instance = typeof address === "string" ? parseAddress(address) : address;
  const { module, resource } = target;
  const inModule = module.every((step, depth) => {
    const actual = instance.module[depth];
    const anyKey = !resource && depth === module.length - 1 && step.key === undefined;
    return actual?.name === step.name && (anyKey || actual.key === step.key);
  });
  if (!inModule || !resource) return inModule;
  return (
    instance.module.length === module.length &&
    instance.mode === resource.mode &&
    instance.type === resource.type &&
    instance.name === resource.name &&
    (resource.key === undefined || resource.key === instance.key)
  );
}

/** The address of the block that an instance comes from. The keys may be expressions, as in an `import` block. */
export function withoutKeys(address: string): string {
  return address.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]])*\]|\s/g, "");
}

/** Whether an address or an attribute's path is `outer`, or lies inside it: `disk` covers `disk[1].size`. */
export function covers(outer: string, path: string): boolean {
  return path.startsWith(outer) && /^$|^[.[]/.test(path.slice(outer.length));
}
