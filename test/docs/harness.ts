import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { testWith } from "../support/binaries.ts";
import { writeTree } from "../support/tree.ts";
import { blocksOf, commandsOf, fits, PAGES, replaceBlock, tidy } from "./page.ts";
import { shellIn } from "./shell.ts";

const IS_UPDATING = Boolean(process.env.UPDATE);

/** The `scenes` of every file in `scenes/`, each with its page. README.md describes a scene. */
export const SCENES = Object.entries(import.meta.glob("./scenes/*.ts", { eager: true })).flatMap(
  ([path, { scenes }]) => {
    const topic = basename(path, ".ts");
    const page = PAGES.find((each) => basename(each, ".md").toLowerCase() === topic);
    return Object.entries(scenes).map(([name, scene]) => ({ ...scene, name, topic, page }));
  },
);

async function runConsole(block, run) {
  const { answer, exit = "" } = block.attributes;
  const statuses = [];
  let body = "";
  for (const { command, output: shown } of commandsOf(block.body)) {
    const { status, output } = await run(command, answer);
    statuses.push(status);
    const real = tidy(output) && `${tidy(output)}\n`;
    body += `$ ${command}\n${fits(shown, output) ? shown : real + (shown.endsWith("\n\n") ? "\n" : "")}`;
  }
  const ended = statuses.some((status) => status !== 0) ? statuses.join(",") : "";
  return { ...block, body, attributes: { ...block.attributes, ...((ended || exit) && { exit: ended }) } };
}

async function play(block, site, run) {
  const directory = site.cwd ?? site.directory;
  const { write, shows, edit, exit = "0" } = block.attributes;
  const read = (path) => readFileSync(join(directory, path), "utf8");
  if (write) writeTree(directory, { [write]: block.body });
  else if (edit) {
    const side = (other) => block.body.replace(other, "").replace(/^[ +-]/gm, "");
    const [before, after] = [side(/^\+.*\n/gm), side(/^-.*\n/gm)];
    expect(read(edit), `line ${block.line}: ${edit} lacks the old text`).toContain(before);
    writeTree(directory, { [edit]: read(edit).replace(before, () => after) });
  } else if (shows) {
    return fits(`…\n${block.body}…`, read(shows)) ? block : { ...block, body: read(shows) };
  } else if (block.language === "console") return runConsole(block, run);
  else if (block.language === "sh") {
    const { status, output } = await run(`set -e\n${block.body}`);
    expect(status, `line ${block.line}:\n${output}`).toBe(Number(exit));
  } else throw new Error(`line ${block.line}: this block needs write=, edit= or shows=`);
  return block;
}

export function testScenes(scenes) {
  for (const {
    name,
    topic,
    page,
    needs = [],
    provider,
    start,
    steps = {},
    afterwards,
    endsEmpty,
    isSecondRun,
  } of scenes) {
    testWith(...needs)(
      `${topic}: ${name}${isSecondRun ? " (judged by a plan)" : ""}`,
      async ({ task, skip, onTestFinished }) => {
        const site = await start({ task, skip, onTestFinished }, provider);
        const run = await shellIn(site);
        for (const block of blocksOf(page).filter(({ attributes }) => attributes.scene === name)) {
          for (const step of block.attributes.before?.split(",") ?? []) await steps[step](site, run);
          const real = await play(block, site, run);
          if (IS_UPDATING && !isSecondRun) replaceBlock(page, real);
          else {
            expect(real.body, `${page}:${block.line}`).toBe(block.body);
            expect(real.attributes.exit, `${page}:${block.line}: exit statuses`).toBe(block.attributes.exit);
          }
        }
        await afterwards?.(site, run);
        if (provider && endsEmpty) {
          const { status, output } = await run("tofu plan -detailed-exitcode");
          expect(status, output).toBe(0);
        }
      },
    );
  }
}
