import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMANDS, GROUPS } from "../../src/commands/index.ts";
import { tfpx } from "../support/run.ts";
import { SCENES } from "./harness.ts";
import { blocksOf, commandsOf, fits, PAGES, proseOf, TOP } from "./page.ts";

const NAMES = COMMANDS.map(({ usage }) => usage.replace(/ [[<].*/, ""));

/** These hand the flags that they do not know to the binary. */
const PASSING_ON = /^(plan|apply|destroy|exec)$/;

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const helps = new Map();
async function helpOf(name) {
  if (!helps.has(name)) helps.set(name, (await tfpx([...name.split(" "), "--help"], { cwd: TOP })).output);
  return helps.get(name);
}

async function exists(line) {
  const name = NAMES.find((each) => `${line} `.startsWith(`${each} `));
  if (!name) return GROUPS.has(line) || /^([A-Z…]|help\b|--(help|version)$)/.test(line);
  const flags = line.split(" -- ")[0].match(PASSING_ON.test(name) ? /(?<= )--[\w-]+/g : /(?<= )--?[a-z][\w-]+/g) ?? [];
  const help = await helpOf(name);
  return flags.every((flag) => flag === "--help" || new RegExp(`-${flag.replace(/^-+/, "")}(?![\\w-])`).test(help));
}

describe.each(PAGES)("%s", (page) => {
  test("has no command or output that nothing runs", () => {
    const names = SCENES.filter((scene) => scene.page === page).map(({ name }) => name);
    const isRun = ({ language, body, attributes: { scene, tested } }) => {
      if (scene) return names.includes(scene) && (language !== "console" || commandsOf(body).length > 0);
      return tested ? existsSync(TOP + tested) : !/^(console|sh|bash|shell|text|)$/.test(language);
    };
    const blocks = blocksOf(page);
    expect(blocks.filter((block) => !isRun(block)).map(({ line }) => `${page}:${line}`)).toEqual([]);
    expect(names.filter((name) => !blocks.some(({ attributes }) => attributes.scene === name))).toEqual([]);
  });

  test("links to files and headings that exist", () => {
    const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]*)\)/g)].map(([, link]) => link);
    const leads = (link) => {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      return existsSync(TOP + target) && (!anchor || anchorsOf(target).includes(anchor));
    };
    expect(links.filter((link) => !leads(link))).toEqual([]);
  });

  test("names commands and flags that exist", async () => {
    const spans = [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, " "));
    const unknown = [];
    for (const span of spans) if (span.startsWith("tfpx ") && !(await exists(span.slice(5)))) unknown.push(span);
    expect(unknown).toEqual([]);
  });
});

test("every file of scenes has its page", () => {
  expect(SCENES.filter(({ page }) => !page).map(({ topic }) => topic)).toEqual([]);
});

test("the README links to every page", () => {
  expect(PAGES.filter((page) => page !== "README.md" && !proseOf("README.md").includes(`(${page}`))).toEqual([]);
});

test.each([
  ["a\nb", "a\nb\n", true],
  ["a\n…\nd", "a\nb\nc\nd", true],
  ["a … d", "a b c d", true],
  ["a … d", "a b\nc d", false],
  ["a", "a\nb", false],
  ["", "a", false],
  ["a.c", "abc", false],
])("%j fits %j: %s", (shown, real, expected) => {
  expect(fits(shown, real)).toBe(expected);
});
