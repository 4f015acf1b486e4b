import { delimiter } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { writeLauncher } from "../support/launcher.ts";
import { servePrograms } from "../support/programs.ts";
import { cleanEnvironment } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

const QUESTION = /(Enter a value: |Only "yes" goes ahead\.\n)$/;

const GIT = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "You",
  GIT_AUTHOR_EMAIL: "you@example.com",
  GIT_COMMITTER_NAME: "You",
  GIT_COMMITTER_EMAIL: "you@example.com",
};

/** What differs from run to run, each with what the manual shows in its place. */
function masksOf(site, directory) {
  const { cluster, top = directory, statePath, masks = [] } = site;
  return [
    ...masks,
    ...(cluster?.nodes ?? []).map((node) => [`127.0.0.1:${cluster.portOf(node)}`, `${node}.example:8006`]),
    // The launcher adds --state, which the reader does not type.
    ...(statePath ? [[statePath, "terraform.tfstate"]] : []),
    ...(statePath ? [["Give these commands the same --state as this run.\n", ""]] : []),
    [top, "/srv/infra"],
  ];
}

/** Gives a function that runs a line in `sh`, as the reader would, and returns its status and all that it printed. */
export async function shellIn(site) {
  const bin = temporaryTree();
  if (!site.hasOwnTfpx) writeLauncher(bin, site.statePath);
  if (site.programs) onTestFinished(await servePrograms(bin, site.programs));
  return async (command, answer) => {
    const cwd = site.cwd ?? site.directory;
    const env = cleanEnvironment({ ...GIT, NO_COLOR: "1", ...site.env });
    env.PATH = bin + delimiter + env.PATH;
    const stdin = answer ? "pipe" : "ignore";
    const child = execa("sh", ["-c", `exec 2>&1\n${command}`], { cwd, env, extendEnv: false, stdin, reject: false });
    let text = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      text += chunk;
      if (!answer || !QUESTION.test(stripVTControlCharacters(text))) return;
      text += `${answer}\n`;
      child.stdin.end(`${answer}\n`);
    });
    const { exitCode } = await child;
    const masked = masksOf(site, cwd).reduce(
      (all, [from, to]) => all.replaceAll(from, to),
      stripVTControlCharacters(text),
    );
    return { status: exitCode, output: masked };
  };
}
