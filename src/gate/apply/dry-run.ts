import { type Cure, cure, tfpx } from "../../support/cure.ts";
import { UserError } from "../../support/errors.ts";
import { type ApplyArguments, type Option, optionsForPlan } from "./arguments.ts";

/** The value of `-var` may be a secret, and every printed command gets the `-var-file` of the command line anyway. */
function isRepeated({ name, isFromEnvironment }: Option): boolean {
  return name === "var-file" ? isFromEnvironment : !["var", "dry-run", "json", "json-into"].includes(name);
}

/** How to see the plan and the guard's verdict on it without applying. */
function howToPreview(given: ApplyArguments): Cure {
  if (given.savedPlan) return cure`Run ${tfpx("check", "--plan", given.savedPlan)} for the guard's verdict on it.`;
  const options = optionsForPlan(given);
  const words = options
    .filter(isRepeated)
    .map(({ name, value }) => `-${name}${value === undefined ? "" : `=${value}`}`);
  const variables = options.some(({ name }) => name === "var") ? " Give it the same -var." : "";
  return cure`Run ${tfpx("plan", ...words)} for the plan, its impact and the guard's verdict.${variables}`;
}

/** tfpx's other writers take `--dry-run`, but the binary would answer it with its usage text. */
export function refuseDryRun(given: ApplyArguments): void {
  if (given.options.some(({ name }) => name === "dry-run"))
    throw new UserError("this command has no --dry-run, so nothing was run", howToPreview(given), { code: "usage" });
}
