import { COST, spend } from "../budget.ts";
import { unsure } from "./builtin.ts";

const TOKEN = /\(\?P?<\w+>|\(\?:|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\.|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const SPACE = "\\t\\n\\f\\r ";

const ESCAPES: Readonly<Record<string, string>> = { s: `[${SPACE}]`, S: `[^${SPACE}]`, A: "^", z: "$" };
const NAMED_CLASSES: Readonly<Record<string, string>> = {
  "[:alnum:]": "0-9A-Za-z",
  "[:alpha:]": "A-Za-z",
  "[:blank:]": "\\t ",
  "[:digit:]": "0-9",
  "[:lower:]": "a-z",
  "[:space:]": `${SPACE}\\v`,
  "[:upper:]": "A-Z",
  "[:word:]": "\\w",
  "[:xdigit:]": "0-9A-Fa-f",
};

export interface Pattern {
  readonly regexp: RegExp;
  /** One for each capture group; empty if it has no name. */
  readonly groupNames: readonly string[];
  /** How many of its parts may match in two ways, and how many in any number of ways. */
  readonly choices: number;
  readonly repetitions: number;
}

function beyondUs(): never {
  return unsure("this regular expression");
}

/** Translates the part of Go's syntax that means the same in JavaScript. */
export function compile(pattern: string): Pattern {
  spend(pattern.length * COST.element);
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const tokens: string[] = pattern.slice(prefix.length).match(TOKEN) ?? [];
  checkRepetition(tokens);
  const groupNames = tokens.filter(captures).map((token) => /<(\w+)>/.exec(token)?.[1] ?? "");
  const source = tokens.map((token) => translate(token, flags)).join("");
  const [choices = 0, repetitions = 0] = [/^[?|]/, /^([*+]|\{\d)/].map(
    (kind) => tokens.filter((token) => kind.test(token)).length,
  );
  try {
    return { regexp: new RegExp(source, flags.includes("i") ? "giu" : "gu"), groupNames, choices, repetitions };
  } catch {
    return beyondUs();
  }
}

function captures(token: string): boolean {
  return token.startsWith("(") && token !== "(?:";
}

/** A repeated group with a choice inside can take exponential time here, and its inner captures differ. */
function checkRepetition(tokens: readonly string[]): void {
  const opened: number[] = [];
  tokens.forEach((token, index) => {
    const next = tokens[index + 1] ?? "";
    if (token === "(" && next.startsWith("?")) beyondUs();
    if (token.startsWith("(")) opened.push(index);
    if (token !== ")") return;
    const inner = tokens.slice((opened.pop() ?? 0) + 1, index);
    if (!/^([*+]|\{\d)/.test(next)) return;
    const hasChoice = inner.some((each) => /^([*+?|]|\{\d+,)/.test(each));
    if (inner.some(captures) || (hasChoice && !/^\{[0-5](,[0-5])?\}/.test(next))) beyondUs();
  });
}

function translate(token: string, flags: string): string {
  if (token === ".") return flags.includes("s") ? "[^]" : "[^\\n]";
  if (token === "^" && flags.includes("m")) return "(?<![^\\n])";
  if (token === "$" && flags.includes("m")) return "(?![^\\n])";
  if (/^[{}\]]$/.test(token)) return `\\${token}`;
  if (token.startsWith("\\")) return ESCAPES[token.slice(1)] ?? escaped(token, /[dDwWbBfnrtv]/);
  if (captures(token)) return "(";
  if (!token.startsWith("[") || token === "[") return token;
  const members = token.slice(1, -1).replace(/\[:\w+:\]|\\.|\]/gsu, (member) => {
    if (member.startsWith("[")) return NAMED_CLASSES[member] ?? beyondUs();
    return member === "\\s" ? SPACE : escaped(member === "]" ? "\\]" : member, /[dDwWfnrtv]/);
  });
  return /^\^?$/.test(members) ? beyondUs() : `[${members}]`;
}

function escaped(token: string, sameInBoth: RegExp): string {
  const character = token.slice(1);
  if (sameInBoth.test(character)) return token;
  return /^[ -/:-@[-`{-~]$/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : beyondUs();
}
