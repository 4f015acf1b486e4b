import { basename, dirname, join, relative } from "node:path";
import { absent, type Builtin, reject, stop, strings, taking, text, variadic } from "../functions/builtin.ts";
import type { Files } from "../source.ts";
import { string, unknown, type Value } from "../values.ts";

/** What Terragrunt's functions know about the file that calls them. */
export interface CallingFile {
  readonly files: Files;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Of the unit that is being loaded. */
  readonly unitDirectory: string;
  /** Of the file that calls them or, if that is included, of the file that includes it. */
  readonly directory: string;
  /** The directory of the included file with this label, or of the only one. Undefined without includes. */
  includeDirectory(label: string | undefined): string | undefined;
}

type TerragruntFunction = Builtin<CallingFile>;

function ancestorsOf(directory: string): string[] {
  const parent = dirname(directory);
  return parent === directory ? [] : [parent, ...ancestorsOf(parent)];
}

export function exists(files: Files, path: string): boolean {
  return files.list(dirname(path)).some(({ name }) => name === basename(path));
}

function findInParentFolders([name, fallback]: readonly Value[], { files, directory }: CallingFile): Value {
  const wanted = (name && text(name)) || "terragrunt.hcl";
  const found = ancestorsOf(directory)
    .map((ancestor) => join(ancestor, wanted))
    .find((path) => exists(files, path));
  return found ? string(found) : (fallback ?? stop(absent("the file that find_in_parent_folders looks for")));
}

function getEnv([name, fallback]: readonly Value[], { env }: CallingFile): Value {
  const value = env[text(name)];
  if (typeof value === "string") return string(value);
  if (!fallback) return stop(absent(`the environment variable ${text(name)}`));
  return fallback.kind === "string" ? fallback : string(text(fallback));
}

function repositoryRoot({ files, directory }: CallingFile): string {
  const root = [directory, ...ancestorsOf(directory)].find((each) => exists(files, join(each, ".git")));
  return root ?? stop(absent("a Git repository around the unit"));
}

function path(compute: (caller: CallingFile) => string): TerragruntFunction {
  return taking(0, 0, (_, caller) => string(compute(caller) || "."));
}

function includePath(compute: (included: string, own: string) => string): TerragruntFunction {
  return taking(0, 1, ([label], caller) => {
    const included = caller.includeDirectory(label && text(label)) ?? caller.directory;
    return string(compute(included, caller.directory) || ".");
  });
}

function constant(value: Value): TerragruntFunction {
  return taking(0, 0, () => value);
}

function neverRun(name: string): TerragruntFunction {
  return variadic(0, () => stop(unknown("deferred", `${name}() is known only when Terragrunt runs`)));
}

const NEED_VARIABLES = ["apply", "console", "destroy", "import", "plan", "push", "refresh"];
const NEED_LOCKING = ["apply", "destroy", "import", "plan", "refresh", "taint", "untaint"];

export const TERRAGRUNT_FUNCTIONS: ReadonlyMap<string, TerragruntFunction> = new Map(
  Object.entries({
    find_in_parent_folders: taking(0, 2, findInParentFolders),
    get_env: taking(1, 2, getEnv),
    get_original_terragrunt_dir: path(({ unitDirectory }) => unitDirectory),
    get_parent_terragrunt_dir: includePath((included) => included),
    get_path_from_repo_root: path((caller) => relative(repositoryRoot(caller), caller.directory)),
    get_path_to_repo_root: path((caller) => relative(caller.directory, repositoryRoot(caller))),
    get_platform: constant(string(process.platform === "win32" ? "windows" : process.platform)),
    get_repo_root: path(repositoryRoot),
    get_terraform_command: constant(string("plan")),
    get_terraform_commands_that_need_input: constant(strings(["apply", "import", "init", "plan", "refresh"])),
    get_terraform_commands_that_need_locking: constant(strings(NEED_LOCKING)),
    get_terraform_commands_that_need_parallelism: constant(strings(["apply", "plan", "destroy"])),
    get_terraform_commands_that_need_vars: constant(strings(NEED_VARIABLES)),
    get_terragrunt_dir: path(({ directory }) => directory),
    mark_as_read: taking(1, 1, ([file]) => file ?? reject("mark_as_read needs a path")),
    path_relative_from_include: includePath((included, own) => relative(own, included)),
    path_relative_to_include: includePath(relative),
    run_cmd: neverRun("run_cmd"),
    sops_decrypt_file: neverRun("sops_decrypt_file"),
  }),
);
