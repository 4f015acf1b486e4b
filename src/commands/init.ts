import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { EXIT } from "../support/io.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { type Style, Terminal } from "./shared/terminal.ts";

/** Defined by the build, whose output is one level nearer to the package's root. */
declare const BUNDLED: true | undefined;

const FOLDER = fileURLToPath(
  new URL(typeof BUNDLED === "undefined" ? "../../templates" : "../templates", import.meta.url),
);
const LIMIT_MIB = 1;

interface Template {
  readonly summary: string;
  readonly nextStep: string;
}

/** Each is a folder of `templates/`, laid out as it is to be in the user's directory. */
const TEMPLATES = {
  placement: {
    summary: "Modules that put new guests on a node that is up, and follow existing ones",
    nextStep:
      'Call ./modules/tfpx-place from your configuration as the examples do, and run "init" with tofu or terraform.',
  },
} satisfies Record<string, Template>;

type Outcome = "created" | "unchanged" | "kept";

const STYLES: Readonly<Record<Outcome, Style>> = { created: "green", unchanged: "dim", kept: "yellow" };

interface Copy {
  readonly path: string;
  readonly text: string;
  readonly outcome: Outcome;
}

function planCopies(name: string, directory: string): Copy[] {
  const folder = join(FOLDER, name);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) =>
    statSync(join(folder, file)).isFile(),
  );
  return files.sort().map((file) => {
    const [path, text] = [join(directory, file), readFileSync(join(folder, file), "utf8")];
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
        "dry-run": { ...WRITER_FLAGS["dry-run"], describe: "List the files and write nothing" },
        json: COMMON_FLAGS.json,
      })
      .example(names.map((name) => [`$0 init ${name}`, TEMPLATES[name].summary]));
  },

  async run(flags, io, argv) {
    const terminal = new Terminal(io, flags.json);
    const copies = planCopies(flags.template, projectOptions(flags, io, argv).directory);
    for (const { path, text, outcome } of copies) {
      if (outcome === "created" && !flags.dryRun) {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text, { flag: "wx" });
      }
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
