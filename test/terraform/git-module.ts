import { pathToFileURL } from "node:url";
import { git } from "../checks/plan/scenarios/harm.ts";
import { temporaryTree } from "../support/tree.ts";

/** The source of a module that `init` has to fetch, from a repository on this machine. */
export function gitModule(main) {
  const directory = temporaryTree({ "main.tf": main });
  git({ directory }, "init -b main", "add main.tf", "commit -m module");
  return `git::${pathToFileURL(directory)}`;
}
