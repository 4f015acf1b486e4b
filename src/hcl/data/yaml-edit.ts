import { lineEndingOf, type SpanEdit } from "../source.ts";
import type { Plain } from "../values.ts";
import type { YamlDatum } from "./yaml.ts";
import { resolveScalar } from "./yaml-scalars.ts";

function quoteIn(character: string | undefined): string {
  return character === '"' || character === "'" ? character : "";
}

/** A new value is quoted as the one before it is. */
function lastQuote({ file, last }: YamlDatum): string {
  return last ? quoteIn(file.text[last.end - 1]) : "";
}

function insertion({ file }: YamlDatum, at: number, text: string): SpanEdit[] {
  return [{ file, start: at, end: at, text }];
}

/** The indentation and dashes before an offset, if its line has nothing else there. */
function leadIn(text: string, offset: number): string | undefined {
  let start = offset;
  while (text[start - 1] === " " || text[start - 1] === "-") start--;
  return /^[\n\ufeff]?$/.test(text.charAt(start - 1)) ? text.slice(start, offset) : undefined;
}

/** Where the line ends, if only spaces and a comment are left on it. */
function lineEnd(text: string, offset: number): number | undefined {
  const rest = /[ \t]*(?:#[^\r\n]*)?(?=\r?\n|$)/y;
  rest.lastIndex = offset;
  return rest.test(text) ? rest.lastIndex : undefined;
}

export function replaceYaml(datum: YamlDatum, value: Plain): SpanEdit[] | undefined {
  const { file, start, end, shape } = datum;
  const first = start < end ? file.text.charAt(start) : "";
  const isBlock = shape === "list" || shape === "map" ? !datum.isFlow : /[|>]/.test(first);
  if (isBlock || datum.isTagged) return undefined;
  const text = renderFlow(value, shape === "list" ? lastQuote(datum) : quoteIn(first));
  if (start < end) return [{ file, start, end, text }];
  // An empty value has no space of its own, neither after its key nor before a comment.
  const [before, after] = [/[ \t]/.test(file.text.charAt(start - 1)) ? "" : " ", file.text[end] === "#" ? " " : ""];
  return insertion(datum, start, before + text + after);
}

/** The lines of a literal block scalar that gives this text, after its header. Undefined if none does. */
function blockScalar(text: Plain, old: string, newline: string): string | undefined {
  const indent = /\n( +)\S/.exec(old)?.[1];
  if (typeof text !== "string" || !indent || !/^\S/.test(text) || /\n\n$|^[ \t]+$/m.test(text)) return undefined;
  if (text.replaceAll("\n", "").search(UNPRINTABLE) >= 0) return undefined;
  const comment = /^\S+([ \t]+#[^\r\n]*)/.exec(old)?.[1] ?? "";
  const lines = text.replace(/\n$/, "").split("\n");
  return [(text.endsWith("\n") ? "|" : "|-") + comment, ...lines.map((line) => line && indent + line)].join(newline);
}

/** Writes over a block scalar, which stays one if it can, or over a whole collection in block style. */
export function replaceYamlBlock(datum: YamlDatum, value: Plain): SpanEdit[] | undefined {
  const { file, start } = datum;
  if (datum.isTagged) return undefined;
  const old = file.text.slice(start, datum.end).trimEnd();
  const end = start + old.length;
  if (datum.shape === "scalar")
    return [{ file, start, end, text: blockScalar(value, old, lineEndingOf(file)) ?? renderFlow(value) }];
  // A list may be indented no more than its key, which a value in flow style may not.
  const gap = /(?<=:)\s+$/.exec(file.text.slice(Math.max(0, start - 200), start))?.[0];
  return [{ file, start: start - (gap?.length ?? 0), end, text: (gap ? " " : "") + renderFlow(value) }];
}

function addToFlow(datum: YamlDatum, entry: string): SpanEdit[] | undefined {
  const { file, start, last } = datum;
  if (!/[[{]/.test(file.text.charAt(start)) || last?.isEmpty) return undefined;
  if (!last) return insertion(datum, start + 1, entry);
  const indent = leadIn(file.text, last.start);
  const end = lineEnd(file.text, last.end + (file.text[last.end] === "," ? 1 : 0));
  // A comment must stay on the line that it describes.
  const hasOwnLine = indent?.trim() === "" && end !== undefined && !file.text.slice(last.end, end).includes("#");
  return insertion(datum, last.end, `,${hasOwnLine ? lineEndingOf(file) + indent : " "}${entry}`);
}

function addToBlock(datum: YamlDatum, lines: readonly string[]): SpanEdit[] | undefined {
  const { file, last } = datum;
  const indent = leadIn(file.text, datum.start)?.replaceAll("-", " ");
  if (!last || indent === undefined) return undefined;
  const newline = lineEndingOf(file);
  const text = lines.map((line) => indent + line).join(newline);
  // A block scalar owns its last line break, and would gain one if it had none.
  if (last.isBlockScalar)
    return file.text[last.end - 1] === "\n" ? insertion(datum, last.end, text + newline) : undefined;
  const end = lineEnd(file.text, last.end);
  return end === undefined ? undefined : insertion(datum, end, newline + text);
}

/** The key goes last, because Terraform lets a merge override the keys before it. */
export function insertIntoYaml(datum: YamlDatum, key: string, value: Plain): SpanEdit[] | undefined {
  if (datum.keys?.has(key)) return undefined;
  const quote = lastQuote(datum);
  if (datum.isFlow) return addToFlow(datum, `${renderFlow(key)}: ${renderFlow(value, quote)}`);
  return addToBlock(datum, pairLines(key, value, quote));
}

export function appendToYaml(datum: YamlDatum, value: Plain): SpanEdit[] | undefined {
  const quote = lastQuote(datum);
  if (datum.isFlow) return addToFlow(datum, renderFlow(value, quote));
  const followsFlow = datum.last && /[[{]/.test(datum.file.text.charAt(datum.last.start));
  return addToBlock(datum, followsFlow ? [`- ${renderFlow(value)}`] : itemLines(value, quote));
}

const ORDINARY = /^[\p{L}\p{N}_/](?:[\p{L}\p{N}_/.@+=-]| (?=[\p{L}\p{N}]))*$/u;
/** Strings to Terraform, but numbers to other tools that may read the same file. */
const NUMBER_ELSEWHERE = /^(0b[01_]+|0x[\da-f_]+|[\d_]+(\.[\d_]*)?)$/i;
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/gu;

/** `quote` is the quotation mark to prefer, if any. */
function renderString(value: string, quote = ""): string {
  const resolved = resolveScalar(value);
  const staysString = resolved.kind === "string" && resolved.value === value;
  if (!quote && staysString && ORDINARY.test(value) && !NUMBER_ELSEWHERE.test(value)) return value;
  if (quote === "'" && value.search(UNPRINTABLE) < 0) return `'${value.replaceAll("'", "''")}'`;
  return JSON.stringify(value).replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function renderFlow(value: Plain, quote = ""): string {
  if (typeof value === "string") return renderString(value, quote);
  if (value === null || typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => renderFlow(item, quote)).join(", ")}]`;
  const pairs = Object.entries(value).map(([key, item]) => `${renderString(key)}: ${renderFlow(item, quote)}`);
  return pairs.length === 0 ? "{}" : `{ ${pairs.join(", ")} }`;
}

/** The lines of a collection in block style; none for what fits after a key or a dash. */
function blockLines(value: Plain, quote: string): string[] {
  if (value === null || typeof value !== "object") return [];
  if (Array.isArray(value)) return value.flatMap((item) => itemLines(item, quote));
  return Object.entries(value).flatMap(([key, item]) => pairLines(key, item, quote));
}

function pairLines(key: string, value: Plain, quote: string): string[] {
  const lines = blockLines(value, quote);
  if (lines.length === 0) return [`${renderString(key)}: ${renderFlow(value, quote)}`];
  return [`${renderString(key)}:`, ...lines.map((line) => `  ${line}`)];
}

function itemLines(value: Plain, quote: string): string[] {
  const [first = renderFlow(value, quote), ...rest] = blockLines(value, quote);
  return [`- ${first}`, ...rest.map((line) => `  ${line}`)];
}
