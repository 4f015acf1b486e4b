import { relative } from "node:path";
import { type Cure, nextStepOf } from "../../support/cure.ts";
import { shortenPaths } from "./paths.ts";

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
