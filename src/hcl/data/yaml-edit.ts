import { lineEndingOf, type SpanEdit } from "../source.ts";
import type { Plain } from "../values.ts";
import type { YamlDatum } from "./yaml.ts";
import { itemLines, pairLines, renderFlow } from "./yaml-text.ts";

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
