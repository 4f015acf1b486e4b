import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const TOP = fileURLToPath(new URL("../../", import.meta.url));

export const PAGES = [
  "README.md",
  ...readdirSync(`${TOP}docs`).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

export const readPage = (page) => readFileSync(TOP + page, "utf8");

const FENCE = /^```(\w*)(.*)\n((?:.*\n)*?)```$/gm;

function blockOf(match, index) {
  const [, language, words, body] = match;
  const attributes = Object.fromEntries([...words.matchAll(/(\w+)=(\S+)/g)].map(([, key, value]) => [key, value]));
  return { index, line: match.input.slice(0, match.index).split("\n").length, language, attributes, body };
}

/** The fenced blocks of a page. `attributes` are the `key=value` words after the language, which readers do not see. */
export const blocksOf = (page) => [...readPage(page).matchAll(FENCE)].map(blockOf);

export const proseOf = (page) => readPage(page).replace(FENCE, "");

export function replaceBlock(page, { index, language, attributes, body }) {
  const words = Object.entries(attributes).flatMap(([key, value]) => (value ? `${key}=${value}` : []));
  let seen = 0;
  const replacement = `\`\`\`${[language, ...words].join(" ")}\n${body}\`\`\``;
  writeFileSync(
    TOP + page,
    readPage(page).replace(FENCE, (old) => (seen++ === index ? replacement : old)),
  );
}

/** The commands of a `console` block, each with the output below it. A line that ends in `\` goes on in the next. */
export function commandsOf(body) {
  const found = body.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm);
  return [...found].map(([, command, output]) => ({ command, output }));
}

export const tidy = (text) => text.replace(/[ \t\r]+$/gm, "").replace(/^\n+|\n+$/g, "");

/** A line that is only `…` stands for any lines, and `…` within a line for any text of that line. */
export function fits(shown, real) {
  const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = tidy(shown)
    .split("\n")
    .map((line) => (line.trim() === "…" ? "(?:.*\\n)*?" : `${line.split("…").map(escaped).join(".*")}\\n`));
  return new RegExp(`^${pattern.join("")}$`).test(`${tidy(real)}\n`);
}
