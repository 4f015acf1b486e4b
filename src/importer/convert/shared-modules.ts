// A module that another root module also calls is copied, so that the other goes on working.
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { localModulesOf } from "../../hcl/configuration/configuration.ts";
import { isConfigurationFile, readDefinition } from "../../hcl/configuration/definition.ts";
import { workingDirectory } from "../../hcl/configuration/working-directory.ts";
import type { Files } from "../../hcl/source.ts";
import { scanRepository } from "../../project/repository.ts";
import { isInside } from "../../rewrite/context.ts";
import { ifPossible } from "../../support/errors.ts";
import { gitTop } from "../../support/files.ts";
import type { Environment } from "../../support/io.ts";

const NOT_COPIED = /^\.|\.tfstate(\.|$)|^node_modules$/;

/** Outside git, the nearest directory that holds all of the modules is searched, and at least the root's parent. */
export function topOf(directories: readonly [string, ...string[]]): string {
  let top = directories[0];
  // On Windows, two drives have no directory in common.
  while (dirname(top) !== top && !directories.every((directory) => isInside(top, directory))) top = dirname(top);
  return gitTop(directories[0]) ?? top;
}

/** Every directory that another root module or unit uses, with one such root. */
export function usedElsewhere(files: Files, top: string, root: string, env: Environment): Map<string, string> {
  const users = new Map<string, string>();
  for (const other of scanRepository(files, top, env, true).roots.filter((each) => each !== root)) {
    const working = ifPossible(() => workingDirectory(files, { directory: other, env }));
    const pending = [working?.directory ?? other];
    for (const directory of pending) {
      if (users.has(directory) && directory !== pending[0]) continue;
      users.set(directory, other);
      pending.push(
        ...(ifPossible(() => localModulesOf(readDefinition(working?.files ?? files, directory, "tofu"))) ?? []),
      );
    }
  }
  return users;
}

/** Beside the original, so that its relative paths hold. One that holds the root module is copied into that. */
export function placeOfCopy(
  files: Files,
  directory: string,
  root: string,
  suffix: string,
  taken: Iterable<string>,
): string {
  const wanted = isInside(directory, root) ? join(root, "modules", basename(directory)) : `${directory}-${suffix}`;
  const used = new Set(taken);
  let path = wanted;
  for (let number = 2; files.list(path).length > 0 || used.has(path); number++) path = `${wanted}-${number}`;
  return path;
}

/** A module's files, and those of its folders that hold no other module. */
export function filesOfModule(files: Files, directory: string, isTop = true): { path: string; mode: number }[] {
  const entries = files.list(directory).filter(({ name }) => !NOT_COPIED.test(name));
  if (!isTop && entries.some(({ name }) => isConfigurationFile(name) || name.endsWith(".hcl"))) return [];
  return entries.flatMap(({ name, isDirectory, isLink }) => {
    const path = join(directory, name);
    if (isDirectory) return isLink ? [] : filesOfModule(files, path, false);
    const mode = statSync(path, { throwIfNoEntry: false })?.mode;
    return mode === undefined ? [] : { path, mode: mode & 0o777 };
  });
}
