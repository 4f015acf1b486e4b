import { join, relative, sep } from "node:path";
import { UserError } from "../../support/errors.ts";
import { byteOrder } from "../../support/text.ts";
import type { VariableArgument } from "../../terraform/arguments.ts";
import { fileNamesIn } from "../files.ts";
import type { DirectoryEntry, Files } from "../source.ts";
import type { Loading } from "../terragrunt/file.ts";
import { generatedSource } from "../terragrunt/generated.ts";
import { loadUnit, type Unit } from "../terragrunt/unit.ts";
import { isConfigurationFile } from "./definition.ts";

export const UNIT_FILE = "terragrunt.hcl";

/** Whether a directory holds a module or a Terragrunt unit. */
export function holdsConfiguration(files: Files, directory: string): boolean {
  return fileNamesIn(files, directory).some((name) => isConfigurationFile(name) || name === UNIT_FILE);
}

/** What the binary finds when it starts. */
export interface WorkingDirectory {
  readonly files: Files;
  readonly directory: string;
  /** What Terragrunt adds to the command line. */
  readonly variables: readonly VariableArgument[];
  readonly unit?: Unit;
}

/** Terragrunt copies the module, then the unit's own files over it, and then writes the generated ones. */
function assembled(files: Files, unit: Unit, unitDirectory: string, directory: string): Files {
  const generated = new Map(
    unit.generated.map((file) => [join(directory, file.name), generatedSource(file, directory)]),
  );
  const inUnit = (path: string): string | undefined =>
    `${path}${sep}`.startsWith(join(directory, sep)) ? join(unitDirectory, relative(directory, path)) : undefined;
  return {
    read(path): ReturnType<Files["read"]> {
      const source = generated.get(path);
      if (source instanceof UserError) throw source;
      const own = inUnit(path);
      return source ?? (own ? files.read(own) : undefined) ?? files.read(path);
    },
    list(path): DirectoryEntry[] {
      const own = inUnit(path);
      const written = path === directory ? unit.generated.map(({ name }) => ({ name, isDirectory: false })) : [];
      const entries = [...files.list(path), ...(own ? files.list(own) : []), ...written];
      return [...new Map(entries.map((entry) => [entry.name, entry])).values()].sort((a, b) =>
        byteOrder(a.name, b.name),
      );
    },
  };
}

export function workingDirectory(
  files: Files,
  { directory, env, dependency }: { readonly directory: string } & Pick<Loading, "env" | "dependency">,
): WorkingDirectory {
  if (!fileNamesIn(files, directory).includes(UNIT_FILE)) return { files, directory, variables: [] };
  const unit = loadUnit(directory, files, env, dependency);
  const moduleDirectory = unit.moduleDirectory ?? directory;
  return {
    files: assembled(files, unit, directory, moduleDirectory),
    directory: moduleDirectory,
    variables: [
      ...unit.vars.map((value) => ({ kind: "var" as const, value })),
      ...unit.varFiles.map((value) => ({ kind: "var-file" as const, value })),
    ],
    unit,
  };
}
