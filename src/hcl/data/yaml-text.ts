import type { Plain } from "../values.ts";
import { resolveScalar } from "./yaml-scalars.ts";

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

export function renderFlow(value: Plain, quote = ""): string {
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

export function pairLines(key: string, value: Plain, quote: string): string[] {
  const lines = blockLines(value, quote);
  if (lines.length === 0) return [`${renderString(key)}: ${renderFlow(value, quote)}`];
  return [`${renderString(key)}:`, ...lines.map((line) => `  ${line}`)];
}

export function itemLines(value: Plain, quote: string): string[] {
  const [first = renderFlow(value, quote), ...rest] = blockLines(value, quote);
  return [`- ${first}`, ...rest.map((line) => `  ${line}`)];
}
