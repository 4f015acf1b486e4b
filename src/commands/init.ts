import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { type HookSource, withHook } from "../checks/hook-config.ts";
import { writeAtomically } from "../support/atomic-file.ts";
import { mention, command as run } from "../support/cure.ts";
import { attempt, UserError } from "../support/errors.ts";
import { gitTop, readText } from "../support/files.ts";
import { readShipped, shippedIn } from "../support/installation.ts";
import { EXIT } from "../support/io.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions, textFlag, WRITER_FLAGS } from "./shared/flags.ts";
import { type Style, Terminal } from "./shared/terminal.ts";

const LIMIT_MIB = 1;

interface Template {
  readonly summary: string;
  readonly nextStep: string;
  /** For what Git or a forge reads, which lies at the top of the repository. */
  readonly isForRepository?: boolean;
}

/** Each is a folder of `templates/`, laid out as it is to be in the user's directory. */
const TEMPLATES = {
  placement: {
    summary: "Modules that put new guests on a node that is up, and follow existing ones",
    nextStep:
      'Call ./modules/tfpx-place from your configuration as the examples do, and run "init" with tofu or terraform.',
  },
  "pre-commit": {
    summary: "The hook that checks each commit; it is added to an existing configuration",
    nextStep: `Run ${mention(run("pre-commit", "install"))}, and try it with ${mention(run("pre-commit", "run", "tfpx-check", "--all-files"))}.`,
    isForRepository: true,
  },
  github: {
    summary: "A scheduled workflow that follows moved guests in a pull request",
    nextStep: "Set the variables and the secret that the top of the file lists, and commit it.",
    isForRepository: true,
  },
  gitlab: {
    summary: "A scheduled job that follows moved guests in a merge request",
    nextStep: "Include the file from .gitlab-ci.yml, and set the variables and the schedule that its top lists.",
    isForRepository: true,
  },
} satisfies Record<string, Template>;

type Outcome = "created" | "added" | "unchanged" | "kept";

const STYLES: Readonly<Record<Outcome, Style>> = { created: "green", added: "green", unchanged: "dim", kept: "yellow" };

interface Copy {
  readonly path: string;
  readonly text: string;
  readonly outcome: Outcome;
}

/** The one template that goes into a file that is there. */
function planHook({ path, text }: Copy, source: HookSource | undefined): Copy {
  const present = readText(path, LIMIT_MIB);
  const edited = withHook({ path, text: present ?? "" }, text, source);
  return {
    path,
    text: edited,
    outcome: present === undefined ? "created" : edited === present ? "unchanged" : "added",
  };
}

/** @param root The root module that a job works in, from `directory`. */
function planCopies(name: string, directory: string, root: string): Copy[] {
  const folder = `templates/${name}`;
  return shippedIn(folder).map((file) => {
    const path = join(directory, file);
    const text = readShipped(`${folder}/${file}`)
      .toString()
      .replace(/(?<=TFPX_ROOT: )"\."/, () => JSON.stringify(root));
    if (!lstatSync(path, { throwIfNoEntry: false })) return { path, text, outcome: "created" };
    const present = attempt(() => readText(path, LIMIT_MIB)?.replaceAll("\r\n", "\n"));
    return { path, text, outcome: present === text ? "unchanged" : "kept" };
  });
}

export const command = defineCommand({
  flags(parser) {
    const names = Object.keys(TEMPLATES) as (keyof typeof TEMPLATES)[];
    return parser
      .positional("template", { choices: names, demandOption: true, describe: "What to copy; no file is overwritten" })
      .options({
        chdir: COMMON_FLAGS.chdir,
        repo: { ...textFlag("For pre-commit: install tfpx from this git URL, not from PATH"), implies: "rev" },
        rev: { ...textFlag("The tag or commit to install"), implies: "repo" },
        "dry-run": { ...WRITER_FLAGS["dry-run"], describe: "List the files and write nothing" },
        json: COMMON_FLAGS.json,
      })
      .example(names.map((name) => [`$0 init ${name}`, TEMPLATES[name].summary]));
  },

  async run(flags, io, argv) {
    const terminal = new Terminal(io, flags.json);
    const { repo, rev } = flags;
    const isHook = flags.template === "pre-commit";
    if (repo !== undefined && !(isHook && repo && rev))
      throw new UserError(
        "--repo and --rev are for `init pre-commit`, and need values",
        "Correct them, or leave them out.",
      );
    const { directory } = projectOptions(flags, io, argv);
    const top = ("isForRepository" in TEMPLATES[flags.template] && gitTop(directory)) || directory;
    const copies = planCopies(flags.template, top, relative(top, directory).replaceAll(sep, "/") || ".").map((copy) =>
      isHook ? planHook(copy, repo && rev ? { repo, rev } : undefined) : copy,
    );
    for (const { path, text, outcome } of copies) {
      if (outcome === "created" && !flags.dryRun) {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text, { flag: "wx" });
      }
      if (outcome === "added" && !flags.dryRun) writeAtomically(path, text);
      terminal.print({ text: outcome.padEnd(10), style: STYLES[outcome] }, path);
    }
    const differs = copies.some(({ outcome }) => outcome === "kept");
    if (differs)
      terminal.print(
        "\nA file that was kept differs from the template. To get the template's, move yours away and run this again.",
      );
    terminal.print(`\n${flags.dryRun ? "Dry run: nothing was written." : TEMPLATES[flags.template].nextStep}`);
    terminal.json({ files: copies.map(({ path, outcome }) => ({ path: relative(io.cwd, path), outcome })) });
    return differs ? EXIT.needsPerson : EXIT.done;
  },
});
