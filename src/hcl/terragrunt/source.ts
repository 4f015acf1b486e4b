import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Files } from "../source.ts";

const REMOTE = /^(\w+::|(?!file:)[\w+]+:\/\/|[\w.-]+@[\w.-]+:|(github\.com|gitlab\.com|bitbucket\.org)\/)/;

export interface ModuleLocation {
  /** Undefined for a remote module that Terragrunt has not fetched. */
  readonly moduleDirectory: string | undefined;

  /** What follows `//` in the source. */
  readonly subdirectory?: string;
}

function subdirectories(files: Files, directory: string): string[] {
  return files.list(directory).flatMap(({ name, isDirectory }) => (isDirectory ? [join(directory, name)] : []));
}

function fetchedAt(copy: string): number {
  const stamp = statSync(join(copy, ".terragrunt-source-version"), { throwIfNoEntry: false });
  return stamp?.mtimeMs ?? 0;
}

/** The directories in a unit's cache in which Terragrunt has run the binary, the latest first. */
export function cachedCopies(files: Files, unitDirectory: string, subdirectory = ""): string[] {
  return subdirectories(files, join(unitDirectory, ".terragrunt-cache"))
    .flatMap((directory) => subdirectories(files, directory))
    .sort((a, b) => fetchedAt(b) - fetchedAt(a))
    .map((copy) => resolve(copy, `./${subdirectory}`))
    .filter((directory) => files.list(directory).length > 0);
}

/** Where the module that `terraform.source` names is on disk. */
export function locateModule(source: string, unitDirectory: string, files: Files): ModuleLocation {
  const address = source.replace(/\?.*/s, "");
  const subdirectory = /(?<![:/])\/\/(.*)/.exec(address)?.[1] ?? "";
  const moduleDirectory = REMOTE.test(address)
    ? cachedCopies(files, unitDirectory, subdirectory)[0]
    : resolve(unitDirectory, address.replace(/^file:\/\//, ""));
  return { moduleDirectory, subdirectory };
}
