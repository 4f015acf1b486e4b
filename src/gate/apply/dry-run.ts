import { type Cure, command, cure, mention, tfpx } from "../../support/cure.ts";
import { UserError } from "../../support/errors.ts";
import { type ApplyArguments, type Option, optionsForPlan } from "./arguments.ts";

const PLAN_FILE = "tfpx.tfplan";

/** The value of `-var` may be a secret, and every printed command gets the `-var-file` of the command line anyway. */
function isRepeated({ name, isFromEnvironment }: Option): boolean {
  return name === "var-file" ? isFromEnvironment : !["var", "dry-run", "json", "json-into"].includes(name);
}

/** How to see the plan and the guard's verdict on it without applying. */
function howToPreview(given: ApplyArguments, binary: string): Cure {
  if (given.savedPlan) return cure`Run ${tfpx("check", "--plan", given.savedPlan)} for the guard's verdict on it.`;
  const options = optionsForPlan(given);
  const words = options
    .filter(isRepeated)
    .map(({ name, value }) => `-${name}${value === undefined ? "" : `=${value}`}`);
  const check = tfpx("check", "--plan", PLAN_FILE);
  const variables = options.some(({ name }) => name === "var") ? " Give both the same -var." : "";
  const rest = `for the guard's verdict.${variables} That file can hold secrets, so delete it afterwards.`;
  // Terragrunt plans in another directory, so only the person can say where the file is.
  if (binary === "terragrunt")
    return cure`Run ${mention(command(binary, "plan", ...words))} with -out and the full path of ${PLAN_FILE} in the unit, then ${mention(check)} ${rest}`;
  return cure`Run ${command(binary, "plan", ...words, `-out=${PLAN_FILE}`)} for the plan, then ${check} ${rest}`;
}

/** tfpx's other writers take `--dry-run`, but the binary would answer it with its usage text. */
export function refuseDryRun(given: ApplyArguments, binary: () => string): void {
  if (given.options.some(({ name }) => name === "dry-run"))
    throw new UserError("apply has no --dry-run, so nothing was run", howToPreview(given, binary()), { code: "usage" });
}
