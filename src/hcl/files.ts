import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { remember } from "../support/collections.ts";
import { readText } from "../support/files.ts";
import { byteOrder } from "../support/text.ts";
import type { DirectoryEntry, Files, SourceFile } from "./source.ts";
import { isHclFile } from "./syntax/parse.ts";

/** HCL takes far longer to parse than a data file takes to read. */
const LARGEST_FILE_MIB = { hcl: 4, other: 16 };

function listDirectory(directory: string): DirectoryEntry[] {
  try {
    return readdirSync(directory, { withFileTypes: true })
      .map((entry) => {
        const target = entry.isSymbolicLink()
          ? statSync(join(directory, entry.name), { throwIfNoEntry: false })
          : entry;
        return { name: entry.name, isDirectory: target?.isDirectory() ?? false, isLink: entry.isSymbolicLink() };
      })
      .sort((a, b) => byteOrder(a.name, b.name));
  } catch {
    return [];
  }
}

/** Reads each file once, so that one run sees one version of it under all of its names. */
export function diskFiles(): Files {
  const byName = new Map<string, SourceFile | null>();
  const byRealPath = new Map<string, SourceFile>();
  const directories = new Map<string, DirectoryEntry[]>();
  const load = (name: string): SourceFile | null => {
    const text = readText(name, LARGEST_FILE_MIB[isHclFile(name) ? "hcl" : "other"]);
    if (text === undefined) return null;
    const path = realpathSync(name);
    return remember(byRealPath, path, () => ({ path, text }));
  };
  return {
    read: (name) => remember(byName, name, () => load(name)) ?? undefined,
    list: (directory) => remember(directories, directory, () => listDirectory(directory)),
  };
}

/** `files` with some replaced or added, or, where undefined, deleted. */
export function overlay(files: Files, changed: ReadonlyMap<string, SourceFile | undefined>): Files {
  return {
    read(name): SourceFile | undefined {
      if (changed.has(name)) return changed.get(name);
      const file = files.read(name);
      return file && changed.has(file.path) ? changed.get(file.path) : file;
    },
    list(directory): readonly DirectoryEntry[] {
      const here = [...changed].filter(([path]) => dirname(path) === directory);
      if (here.length === 0) return files.list(directory);
      const kept = files.list(directory).filter(({ name }) => !changed.has(join(directory, name)));
      const added = here.filter(([, file]) => file).map(([path]) => ({ name: basename(path), isDirectory: false }));
      return [...kept, ...added].sort((a, b) => byteOrder(a.name, b.name));
    },
  };
}

/** `files`, noting in `paths` each file that is read. */
export function recording(files: Files, paths: Set<string>): Files {
  return {
    read(name): SourceFile | undefined {
      const file = files.read(name);
      if (file) paths.add(file.path);
      return file;
    },
    list: (directory) => files.list(directory),
  };
}

export function fileNamesIn(files: Files, directory: string): string[] {
  return files.list(directory).flatMap(({ name, isDirectory }) => (isDirectory ? [] : [name]));
}

/** Where a local module is. Terraform follows links here, and a file created there must show under every name. */
export function moduleDirectory(caller: string, source: string): string {
  const path = resolve(caller, source);
  return existsSync(path) ? realpathSync(path) : path;
}
