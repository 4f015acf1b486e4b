import { basename, dirname, join, sep } from "node:path";
import { localModulesOf } from "../hcl/configuration/configuration.ts";
import { isConfigurationFile, readDefinition } from "../hcl/configuration/definition.ts";
import { backendBlockOf } from "../hcl/configuration/requirements.ts";
import { UNIT_FILE, workingDirectory } from "../hcl/configuration/working-directory.ts";
import { diskFiles, recording } from "../hcl/files.ts";
import type { Files } from "../hcl/source.ts";
import { isHclFile } from "../hcl/syntax/parse.ts";
import { STACK_DIRECTORY } from "../hcl/terragrunt/stack.ts";
import { isInside } from "../rewrite/context.ts";
import { groupBy } from "../support/collections.ts";
import { ifPossible, UserError } from "../support/errors.ts";
import { gitTop } from "../support/files.ts";
import type { Environment } from "../support/io.ts";

const MOST_DIRECTORIES = 50_000;
const CACHES = /^\.(git|hg|svn|jj|tfpx|terraform.*|.*cache|.*venv|direnv|devenv|tox|npm|yarn|local|cargo|rustup)$/;
/** `-var-file` takes any name. These are the ones that people use besides `.tfvars`. */
export const OTHER_VARIABLES = /\.(tfvar|vars?|variables)(\.json)?$/;

export interface Repository {
  readonly top: string;
  /** Every configuration, variable and Terragrunt file. */
  readonly paths: readonly string[];
  /** The directories in which `plan` is run: root modules and Terragrunt units. */
  readonly roots: readonly string[];
}

/** Another checkout, or the modules that `init` fetched into a TF_DATA_DIR. */
function isCopy(files: Files, directory: string): boolean {
  return files.list(directory).some(({ name }) => name === ".git" || name === "modules.json");
}

function isInHidden(top: string, directory: string): boolean {
  return directory.includes(`${sep}.`, top.length);
}

function hclFilesBelow(files: Files, top: string, withHidden: boolean): string[] {
  const [directories, paths] = [[top], [] as string[]];
  for (const directory of directories) {
    if (directories.length > MOST_DIRECTORIES) {
      throw new UserError(
        `${top}: more than ${MOST_DIRECTORIES} directories to search for root modules`,
        "Give the configuration a git repository of its own.",
      );
    }
    for (const { name, isDirectory, isLink } of files.list(directory)) {
      if (!isDirectory && (isHclFile(name) || OTHER_VARIABLES.test(name))) paths.push(join(directory, name));
      if (!isDirectory || isLink || name === "node_modules") continue;
      const path = join(directory, name);
      const isHidden = name.startsWith(".") && name !== STACK_DIRECTORY;
      if (
        isHidden
          ? withHidden && !CACHES.test(name) && !isCopy(files, path)
          : !(isInHidden(top, directory) && isCopy(files, path))
      )
        directories.push(path);
    }
  }
  return paths;
}

/** The directories that a module or a unit uses as parts of itself: the modules it calls, and a unit's parents. */
function partsOf(files: Files, directory: string, env: Environment): string[] {
  const read = new Set<string>();
  const working = workingDirectory(recording(files, read), { directory, env });
  const parents = [...read]
    .filter((path) => basename(path) === UNIT_FILE && directory.startsWith(join(dirname(path), sep)))
    .map(dirname);
  const calls = localModulesOf(readDefinition(working.files, working.directory, "tofu"));
  return [working.directory, ...parents, ...calls].filter((part) => part !== directory);
}

/** A called module is a root as well if it has state of its own. */
function hasOwnState(files: Files, directory: string): boolean {
  if (files.list(directory).some(({ name }) => /^terraform\.tfstate(\.d)?$/.test(name))) return true;
  const definition = ifPossible(() => readDefinition(files, directory, "tofu"));

  // Terragrunt's modules have an empty backend block for the unit to fill.
  return !!definition && !!backendBlockOf(definition)?.body.attributes.size;
}

/**
 * `node_modules` and linked directories are not searched.
 * @param withHidden Whether to search hidden directories too, apart from caches. A stack's is always searched.
 */
export function scanRepository(files: Files, top: string, env: Environment, withHidden = false): Repository {
  const paths = hclFilesBelow(files, top, withHidden);
  const marks = paths.filter((path) => isConfigurationFile(basename(path)) || basename(path) === UNIT_FILE);
  const directories = [...groupBy(marks, dirname).keys()];
  const parts = new Set(directories.flatMap((directory) => ifPossible(() => partsOf(files, directory, env)) ?? []));
  return {
    top,
    paths,
    roots: directories.filter((directory) => !parts.has(directory) || hasOwnState(files, directory)).sort(),
  };
}

/** The whole repository is searched, since a module below may be called from above. */
export function rootsBelow(top: string, env: Environment): string[] {
  return scanRepository(diskFiles(), gitTop(top) ?? top, env).roots.filter((root) => isInside(top, root));
}
