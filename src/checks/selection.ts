import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isConfigurationFile, readDefinition } from "../hcl/configuration/definition.ts";
import { isAutoLoaded, isVariableFile, readVariableFile } from "../hcl/configuration/root-inputs.ts";
import { diskFiles, fileNamesIn } from "../hcl/files.ts";
import { isHclFile } from "../hcl/syntax/parse.ts";
import { Project, type ProjectOptions } from "../project/project.ts";
import { type Repository, scanRepository } from "../project/repository.ts";
import { isInside } from "../rewrite/context.ts";
import { unique } from "../support/collections.ts";
import { attempt, UserError } from "../support/errors.ts";
import { gitTop } from "../support/files.ts";

/** A root module or unit that is to be checked. */
export interface Selected {
  readonly options: ProjectOptions;
  readonly project: Project | UserError;
  /** All that the run was given, absolute. */
  readonly paths: readonly string[];
  /** The same with each variable file among the paths that `plan` would have to be told of. */
  readonly named: readonly (Project | UserError)[];
  /** The same with every such file in the repository. */
  variants(): Project[];
}

/** It takes the place of the files that the flags name, which may be another deployment's. */
function withVariableFile(options: ProjectOptions, path: string): Project | UserError {
  const variables = [
    { kind: "var-file" as const, value: path },
    ...options.variables.filter(({ kind }) => kind === "var"),
  ];
  return attempt(() => new Project({ ...options, variables }));
}

class Selector {
  private readonly files = diskFiles();
  private readonly repository: Repository;

  constructor(
    private readonly options: ProjectOptions,
    top: string,
  ) {
    this.repository = scanRepository(this.files, top, options.env);
  }

  select(paths: readonly string[]): Selected[] {
    const { roots } = this.repository;
    // A directory with root modules in it means those. Any other is a child module, and means those that use it.
    const parts = paths.filter((path) => !roots.some((root) => isInside(path, root)));
    return roots.flatMap((directory) => {
      const isNamed = paths.some((path) => isInside(path, directory) || dirname(path) === directory);
      if (!isNamed && parts.length === 0) return [];
      const options = { ...this.options, directory };
      const project = attempt(() => new Project(options));
      const named = this.variableFilesOf(directory, parts);
      if (!isNamed && named.length === 0 && !uses(project, parts)) return [];
      const variants = (): Project[] =>
        this.variableFilesOf(directory, this.repository.paths)
          .map((path) => withVariableFile(options, path))
          .filter((each) => each instanceof Project);
      return [{ options, project, paths, named: named.map((path) => withVariableFile(options, path)), variants }];
    });
  }

  /** Those whose nearest root module is this one, and those outside any that set its variables and no others. */
  private variableFilesOf(directory: string, paths: readonly string[]): string[] {
    return paths.filter((path) => {
      if (!isVariableFile(path)) return false;
      const owner = this.repository.roots.findLast((root) => isInside(root, path));
      if (owner && (owner !== directory || (dirname(path) === owner && isAutoLoaded(basename(path))))) return false;
      const declared = attempt(() => {
        const { blocks } = readDefinition(this.files, directory, "tofu");
        return [...readVariableFile(this.files, path).attributes.keys()].map((name) => blocks.has(`var.${name}`));
      });
      if (declared instanceof UserError) return owner === directory;
      return declared.includes(true) && (owner === directory || !declared.includes(false));
    });
  }
}

function uses(project: Project | UserError, paths: readonly string[]): boolean {
  // A root module that one of these files breaks must not pass for one that does not use them.
  if (project instanceof UserError) return paths.some((path) => project.message.startsWith(path));
  const { instances, filesRead } = project.configuration;
  // Data files are read only when an argument asks for them.
  if (!paths.every(isHclFile)) for (const instance of instances.values()) attempt(() => instance.arguments());
  return [...filesRead].some((file) => paths.some((path) => isInside(path, file)));
}

function existing(directory: string, path: string): string {
  const absolute = resolve(directory, path);
  if (existsSync(absolute)) return realpathSync(absolute);
  throw new UserError(
    `${absolute}: no such file or directory`,
    "Name configuration files, or directories that hold some.",
  );
}

/** Where to look for the root modules that use a path. Outside git, the working directory may be anything, even `/`. */
function topFor(base: string, path: string): string {
  const isDirectory = statSync(path).isDirectory();
  const own = isDirectory ? path : dirname(path);
  const isBaseInUse = !isDirectory || fileNamesIn(diskFiles(), base).some(isConfigurationFile);
  return gitTop(own) ?? (isBaseInUse && isInside(base, path) ? base : own);
}

/** The root modules that use these paths; with none, those at or below the directory. */
export function selectRoots(options: ProjectOptions, given: readonly string[]): Selected[] {
  const { directory, stateFile } = options;
  const paths = given.map((path) => existing(directory, path));
  const tops = unique(paths.map((path) => topFor(directory, path)));
  const found =
    paths.length > 0
      ? tops.flatMap((top) => new Selector(options, top).select(paths))
      : new Selector(options, directory).select([directory]);
  const selected = [...new Map(found.map((each) => [each.options.directory, each])).values()];
  if (given.length === 0 && selected.length === 0) {
    throw new UserError(
      `${directory}: no root module or Terragrunt unit is at or below this directory`,
      "Run tfpx in one, or name one with --chdir.",
    );
  }
  if (!stateFile || selected.length < 2) return selected;
  const own = selected.filter((each) => each.options.directory === directory);
  if (own.length > 0 && given.length === 0) return own;
  throw new UserError(
    `--state is the state of one root module, but ${selected.length} are to be checked`,
    "Name that one with --chdir, or leave out --state.",
  );
}
