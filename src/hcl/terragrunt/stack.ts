import { basename, dirname, join } from "node:path";
import type { Files } from "../source.ts";

const STACK_FILE = "terragrunt.stack.hcl";
export const STACK_DIRECTORY = ".terragrunt-stack";
const MANIFEST = ".terragrunt-stack-manifest";

/** If `terragrunt stack generate` writes the directory that holds a path, the stack file that it is written from. */
export function stackOf(files: Files, path: string): string | undefined {
  let isGenerated = false;
  for (let directory = path; directory !== dirname(directory); directory = dirname(directory)) {
    const names = files.list(directory).map(({ name }) => name);
    if (basename(directory) === STACK_DIRECTORY) return join(dirname(directory), STACK_FILE);
    if (isGenerated && names.includes(STACK_FILE)) return join(directory, STACK_FILE);
    // With `no_dot_terragrunt_stack`, only the manifest tells a generated unit from a written one.
    isGenerated ||= names.includes(MANIFEST);
  }
  return undefined;
}
