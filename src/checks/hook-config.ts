// Adds tfpx to a .pre-commit-config.yaml as text, because writing the parsed document out again would restyle it.
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isSeq, parse, parseDocument, stringify, type YAMLSeq } from "yaml";
import * as z from "zod/mini";
import { lineEndingOf, type SourceFile } from "../hcl/source.ts";
import { UserError } from "../support/errors.ts";
import { locationOf } from "../support/location.ts";

/** Where pre-commit installs tfpx from. */
export interface HookSource {
  readonly repo: string;
  readonly rev: string;
}

const HOOK_ID = "tfpx-check";
const BY_HAND = "Correct it, or run this in an empty directory and copy the entry by hand.";

const configSchema = z.looseObject({
  repos: z.nullish(z.array(z.looseObject({ hooks: z.optional(z.array(z.looseObject({ id: z.unknown() }))) }))),
});

function splice(text: string, at: number, added: string): string {
  return text.slice(0, at) + added + text.slice(at);
}

/** Whole lines, after the line that holds the character before `offset`. */
function afterLine(file: SourceFile, offset: number, lines: string, indent: string): string {
  const { text } = file;
  const added = lines.replace(/^(?=.)/gm, indent).replaceAll("\n", lineEndingOf(file));
  if (/^\uFEFF?$/.test(text)) return text + added;
  const end = text.indexOf("\n", Math.max(0, offset - 1));
  return end < 0 ? text + lineEndingOf(file) + added : splice(text, end + 1, added);
}

function indentAt(text: string, offset: number): string {
  return /^\uFEFF?( *)/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[1] ?? "";
}

function intoList(file: SourceFile, list: YAMLSeq, entry: object): string {
  const { text } = file;
  const [start = 0, end = 0] = list.range ?? [];
  const last = list.items.at(-1);
  const lastEnd = isNode(last) ? last.range?.[1] : undefined;
  if (!list.flow) return afterLine(file, lastEnd ?? end, stringify([entry]), indentAt(text, start));
  return lastEnd ? splice(text, lastEnd, `, ${JSON.stringify(entry)}`) : splice(text, start + 1, JSON.stringify(entry));
}

function inserted(file: SourceFile, { contents }: Document, entry: object): string {
  const pair = isMap(contents) ? contents.items.find(({ key }) => String(key) === "repos") : undefined;
  if (isSeq(pair?.value)) return intoList(file, pair.value, entry);
  const [start = 0, end = 0] = (isNode(pair?.key) ? pair.key.range : undefined) ?? [];
  if (pair) return afterLine(file, end, stringify([entry]), `${indentAt(file.text, start)}  `);
  return afterLine(file, file.text.length, stringify({ repos: [entry] }), "");
}

function contentOf(file: SourceFile, document: Document): { repos?: unknown[] } {
  try {
    return document.toJS() ?? {};
  } catch {
    throw new UserError(`${file.path}: an alias has no anchor, or expands too far`, BY_HAND);
  }
}

/** The file with the hook as its last entry and every other byte kept, or as it is if it has the hook. */
export function withHook(file: SourceFile, template: string, source: HookSource | undefined): string {
  // pre-commit takes these for line ends, and the parser here does not.
  if (/\r(?!\n)/.test(file.text))
    throw new UserError(`${file.path}: a line ends in CR alone`, "Save it with LF or CRLF.");
  const document = parseDocument(file.text, { prettyErrors: false });
  const [error] = document.errors;
  if (error) throw new UserError(`${locationOf({ file, start: error.pos[0] })}: this is not valid YAML`, BY_HAND);
  const config = contentOf(file, document);
  const { data } = configSchema.safeParse(config);
  if (!data) throw new UserError(`${file.path}: repos is not a list of repositories and their hooks`, BY_HAND);
  if (data.repos?.some(({ hooks }) => hooks?.some(({ id }) => id === HOOK_ID))) return file.text;

  const entry = source ? { ...source, hooks: [{ id: HOOK_ID }] } : parse(template).repos[0];
  const edited = inserted(file, document, entry);
  const after = parseDocument(edited);
  const wanted = { ...config, repos: [...(config.repos ?? []), entry] };
  if (after.errors.length === 0 && isDeepStrictEqual(after.toJS(), wanted)) return edited;
  throw new UserError(`${file.path}: the hook cannot be added without changing what else it says`, BY_HAND);
}
