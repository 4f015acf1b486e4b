import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { AREAS, ENTRIES } from "../../src/explain/pages.ts";
import { wrapped } from "../../src/explain/wrap.ts";
import { tfpx } from "../support/run.ts";

const inRepository = (path) => new URL(`../../${path}`, import.meta.url);
const read = (path) => readFileSync(inRepository(path), "utf8");
const explain = (...words) => tfpx(["explain", ...words], { cwd: "/" });
const onOneLine = (text) => text.replace(/\s+/g, " ");

function asMarkdown({ heading, manual, pages }) {
  const codes = Object.entries(pages).map(([code, { title, meaning, cure }]) =>
    [`#### \`${code}\``, wrapped(`**${title}** ${meaning}`, 120), wrapped(cure, 120)].join("\n\n"),
  );
  return [`### ${heading}`, `[${manual}](${manual}) has more.`, ...codes].join("\n\n");
}

test("every code has exactly one page", () => {
  // Some of the codes are only types.
  const codes = read("src/support/codes.ts").match(/(?<=")[a-z-]+(?=")/g);
  expect(ENTRIES.map(({ code }) => code).sort()).toEqual(codes.sort());
});

test("a page is whole sentences, and names a page of the manual that exists", () => {
  const isSound = ({ title, meaning, cure, manual }) =>
    [title, meaning, cure].every((text) => text.endsWith(".")) && existsSync(inRepository(manual));
  expect(ENTRIES.filter((entry) => !isSound(entry))).toEqual([]);
});

test("docs/rules.md ends with those pages; UPDATE=1 writes them", () => {
  const [written] = /^.*?-->\n/s.exec(read("docs/rules.md"));
  const whole = `${written}\n${AREAS.map(asMarkdown).join("\n\n")}\n`;
  if (process.env.UPDATE) writeFileSync(inRepository("docs/rules.md"), whole);
  expect(read("docs/rules.md")).toBe(whole);
});

test("explain prints what docs/rules.md says of each code", async () => {
  const sections = [...read("docs/rules.md").matchAll(/^#### `(.*)`\n([^#]*)/gm)];
  expect(sections).toHaveLength(ENTRIES.length);
  for (const [, code, text] of sections) {
    const { status, stdout } = await explain(code);
    expect(status).toBe(0);
    expect(onOneLine(stdout)).toContain(onOneLine(`${code}: ${text.replaceAll("**", "")}`));
  }
});

test("with no code it lists all, also as JSON", async () => {
  const { stdout } = await explain();
  expect(stdout.match(/(?<=^ {2})\S+/gm)).toEqual(ENTRIES.map(({ code }) => code));
  expect(JSON.parse((await explain("--json")).stdout)).toEqual({ version: 1, codes: ENTRIES });
  expect(JSON.parse((await explain("gone", "--json")).stdout)).toMatchObject({
    code: "gone",
    manual: "docs/relink.md",
  });
});

test("a line is never broken inside a command", () => {
  expect(wrapped("Run `tfpx disk patch`, and plan.", 10)).toBe("Run\n`tfpx disk patch`,\nand plan.");
});
