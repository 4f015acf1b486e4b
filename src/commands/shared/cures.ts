import { relative, resolve } from "node:path";
import { type CommandStep, type Cure, commandLine, nextStepOf } from "../../support/cure.ts";
import type { Io } from "../../support/io.ts";
import { shortenPaths } from "../../support/location.ts";
import { withoutUrlSecrets } from "../../terraform/secrets.ts";

/** They choose the deployment and the cluster. `--var` is not among them, since its value may be a secret. */
const CARRIED = /^--?(chdir|var-file|binary|endpoint|ca-file|fingerprint|insecure)(?:=(.*))?$/s;

function flagsIn(argv: readonly string[]): [name: string, value: string][] {
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  return own.flatMap((word, index) => {
    const [, name, value = name === "insecure" ? "true" : own[index + 1]] = CARRIED.exec(word) ?? [];
    return name && value && withoutUrlSecrets(value) === value ? [[name, value]] : [];
  });
}

function withFlags({ argv }: CommandStep, flags: readonly [string, string][], directory: string): readonly string[] {
  const [program = "", subcommand = "", ...rest] = argv;
  const chdir = directory ? [`-chdir=${directory}`] : [];
  const spelled = (names: RegExp): string[] =>
    flags.flatMap(([name, value]) => (names.test(name) ? `-${name}=${value}` : []));
  if (/^(tofu|terraform)$/.test(program))
    return [
      program,
      ...chdir,
      subcommand,
      ...(/^(plan|apply|import)$/.test(subcommand) ? spelled(/^var-file$/) : []),
      ...rest,
    ];
  if (program !== "tfpx" || argv.includes("--")) return argv;
  return [...argv, ...[...chdir, ...(subcommand === "init" ? [] : spelled(/^(?!chdir)/))].map((flag) => `-${flag}`)];
}

/** Makes each command mean this run's root module, variables and cluster when it is typed in the working directory. */
export function runnable(cures: readonly Cure[], { cwd, argv = [] }: Pick<Io, "cwd" | "argv">, root?: string): Cure[] {
  const flags = flagsIn(argv);
  const directory = relative(cwd, resolve(cwd, root ?? flags.findLast(([name]) => name === "chdir")?.[1] ?? "."));
  return cures.map((cure) => {
    let { text } = cure;
    const steps = cure.steps.map((step) => {
      if (step.kind === "edit") return step;
      const whole = { ...step, argv: withFlags(step, flags, directory) };
      text = text.replaceAll(`\`${commandLine(step)}\``, () => `\`${commandLine(whole)}\``);
      return whole;
    });
    return { text, steps };
  });
}

export interface CuresJson {
  readonly nextStep: string;
  readonly cures: readonly Cure[];
}

/** The keys of `--json` that say what to do. Paths are from the working directory. */
export function curesAsJson(cures: readonly Cure[], cwd: string): CuresJson {
  return {
    nextStep: shortenPaths(nextStepOf({ cures }), cwd),
    cures: cures.map(({ text, steps }) => ({
      text: shortenPaths(text, cwd),
      steps: steps.map((step) =>
        step.kind === "edit"
          ? { ...step, path: relative(cwd, step.path) }
          : { ...step, argv: step.argv.map((word) => shortenPaths(word, cwd)) },
      ),
    })),
  };
}
