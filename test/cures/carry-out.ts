// Does what a cure says, as a person who reads the output would. Free of vitest, so that any driver can use it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { execa } from "execa";
import { cleanEnvironment } from "../support/run.ts";

/** The working directory of an `estate` or a `liveRoot`. */
export const directoryOf = (site) => site.cwd ?? site.directory;

/** Runs tfpx in an `estate` or a `liveRoot`. */
export const tfpxIn = (site, argv, { env, ...options } = {}) =>
  (site.tfpx ?? site.run)(argv, { ...options, env: { ...site.env, ...env } });

/** `plan --json` prints a line for each diagnostic, where the harness reads one document. */
export function withJsonLines(root) {
  async function tfpx(argv, options) {
    const result = await root.tfpx(argv, options);
    return argv.includes("--json") ? { ...result, stdout: `[${result.stdout.trim().split("\n")}]` } : result;
  }
  return { ...root, tfpx };
}

/** Every diagnostic of a `--json` document, wherever in it they stand, each with `code` and `addresses`. */
export function diagnosticsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  if (!value.code || !Array.isArray(value.cures)) return Object.values(value).flatMap(diagnosticsIn);
  if (value.verdict === "ok") return [];
  return [{ ...value, addresses: value.addresses ?? (value.address ? [value.address] : []) }];
}

/** The words that a shell makes of a line. Nothing but `printf` is run. */
function wordsOf(line) {
  if (/[$;&|<>()\n]/.test(line.replace(/'[^']*'/g, ""))) return [];
  const { status, stdout } = spawnSync("sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" });
  return status === 0 ? stdout.split("\0").slice(0, -1) : [];
}

/** The command, in backticks or on a line of its own, in both the cure and the output for people, that a shell splits into `argv`. */
function asPrinted(argv, { text }, printed) {
  const lines = [...text.matchAll(/`([^`]+)`/g), ...text.matchAll(/^(.+)$/gm)]
    .map(([, line]) => line)
    .filter((line) => line.startsWith(argv[0]));
  const line = lines.find((each) => JSON.stringify(wordsOf(each)) === JSON.stringify(argv));
  assert(line, `a shell makes ${JSON.stringify(argv)} of no command in: ${text}`);
  assert(printed.includes(line), `\`${line}\` is not in the output:\n${printed}`);
  return wordsOf(line);
}

async function runCommand(site, [program, ...args], { env, programs = {} }) {
  if (programs[program]) return { status: 0, output: "", ...(await programs[program](args)) };
  if (program === "tfpx") return tfpxIn(site, args, { env, stdin: "yes\n", terminal: true });
  assert(["tofu", "terraform", "terragrunt", "git"].includes(program), `give \`programs\` a stand-in for ${program}`);
  const { exitCode, all } = await execa(program, args, {
    cwd: directoryOf(site),
    env: cleanEnvironment({ ...site.env, ...env }),
    extendEnv: false,
    input: "yes\n",
    all: true,
    reject: false,
  });
  return { status: exitCode, output: all };
}

/** All the spans of a cure are those of the files as they were, so the last is changed first. */
function applyEdits(site, edits) {
  for (const { path, start, end, text } of edits.toSorted((a, b) => b.start - a.start)) {
    const file = resolve(directoryOf(site), path);
    const before = existsSync(file) ? readFileSync(file, "utf8") : "";
    assert(start <= end && end <= before.length, `${path} has no span from ${start} to ${end}`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, before.slice(0, start) + text + before.slice(end));
  }
}

/**
 * Carries out one cure of `--json`, answering "yes" to any question, and gives `{argv, status, output}` for each command.
 * `printed` is the output for people. `programs` has stand-ins, such as `{ pveum(args) {} }`.
 */
export async function carryOut(site, cure, { printed = cure.text, ...options } = {}) {
  const results = [];
  const edits = [];
  for (const step of cure.steps) {
    if (step.kind === "edit") {
      edits.push(step);
      continue;
    }
    applyEdits(site, edits.splice(0));
    const argv = asPrinted(step.argv, cure, printed);
    results.push({ argv, ...(await runCommand(site, argv, options)) });
  }
  applyEdits(site, edits);
  return results;
}
