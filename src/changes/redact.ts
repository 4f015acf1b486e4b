import type { Plain } from "../hcl/values.ts";
import { HIDDEN, looksSecret, withoutUrlSecrets } from "../terraform/secrets.ts";

const ELLIPSIS = "…";
/** How far from a span its key is looked for, which keeps a file of one long line fast. */
const REACH = 200;

const ASSIGNMENT = /(?<![\w.-])([\w.-]+)["']?\s*[=:](?!=)\s*/g;
const SIMPLE_STRING = /^(?:"(?:[^"\\$%]|\\.|[$%](?!\{))*"|'[^']*'(?!'))/;
const NO_SECRET = /^(?:(?:var|local|each|data|module)\.[\w.-]+|null|true|false|""|\[\]|\{\})?\s*(?:[,})]|$)/;

const LEADING_KEY = /^\s*(?:- )?(?:["']?[\w.-]+["']?\s*(?:=|:(?=\s))\s*)?/;
const TRAILING_KEY = /(?<=(?:^|[{,])\s*)["']?[\w.-]+["']?\s*[=:]\s*["'[]*$/;
const PUNCTUATION = /^[\s"',[\]{}()]*$/;

/** Hides the value of each secret-looking key. Where its end is not plain to see, the rest of the line goes too. */
export function maskSecrets(line: string): string {
  let [shown, end] = ["", 0];
  for (const { 0: assignment, 1: key = "", index } of line.matchAll(ASSIGNMENT)) {
    if (index < end || !looksSecret(key)) continue;
    const start = index + assignment.length;
    const value = line.slice(start);
    if (NO_SECRET.test(value)) continue;
    shown += line.slice(end, start) + HIDDEN;
    end = start + (SIMPLE_STRING.exec(value)?.[0] ?? value).length;
  }
  return withoutUrlSecrets(shown + line.slice(end));
}

export interface LineContext {
  readonly startsLine: boolean;
  readonly endsLine: boolean;
  /** False for CSV, where a field may look like a key. */
  readonly hasKeys: boolean;
}

/** Reduces unedited text on an edited line to the line's own key and the key of the span that follows. */
export function elide(text: string, { startsLine, endsLine, hasKeys }: LineContext): string {
  if (PUNCTUATION.test(text)) return text;
  const lead = startsLine ? ((hasKeys ? LEADING_KEY : /^\s*/).exec(text.slice(0, REACH))?.[0] ?? "") : "";
  const rest = text.slice(lead.length);
  if (PUNCTUATION.test(rest)) return text;
  const head = startsLine ? lead : (/^["']?,?/.exec(rest)?.[0] ?? "");
  const key = hasKeys && !endsLine ? TRAILING_KEY.exec(rest.slice(-REACH))?.[0] : undefined;
  if (key && PUNCTUATION.test(rest.slice(0, -key.length))) return text;
  const tail = key ? ` ${key}` : endsLine ? "" : (/,?["']?$/.exec(rest.slice(-2))?.[0] ?? "");
  return `${head}${startsLine || !hasKeys ? "" : " "}${ELLIPSIS}${tail}`;
}

/** A value from state with whatever sits under a secret-looking key hidden, unless it is blank or masked already. */
export function maskValue(value: Plain, isSecret: boolean): Plain {
  if (typeof value === "string") return isSecret && !/^\**$/.test(value) ? HIDDEN : withoutUrlSecrets(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => maskValue(item, isSecret));
  const entries = Object.entries(value).map(([key, item]) => [key, maskValue(item, isSecret || looksSecret(key))]);
  return Object.fromEntries(entries);
}
