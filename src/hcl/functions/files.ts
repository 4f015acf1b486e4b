import { homedir } from "node:os";
import { basename, dirname, posix, relative, resolve } from "node:path";
import { remember } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import { toSet } from "../equality.ts";
import type { SourceFile } from "../source.ts";
import { bool, string, unknown, type Value } from "../values.ts";
import {
  absent,
  type Builtin,
  type Family,
  type FunctionContext,
  mapOf,
  reject,
  stop,
  taking,
  text,
  transforming,
} from "./builtin.ts";
import { base64encode, DIGESTS } from "./encoding.ts";
import { glob } from "./glob.ts";

function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

function locate(path: Value | undefined, context: FunctionContext): string {
  return resolve(context.directory, expandHome(text(path)));
}

function read(path: Value | undefined, context: FunctionContext): SourceFile {
  try {
    return context.files.read(locate(path, context)) ?? stop(absent("a file that it reads"));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return stop(unknown("missing", error.message));
  }
}

function reading(derive: (file: SourceFile) => Value): Builtin {
  const results = new WeakMap<SourceFile, Value>();
  return taking(1, 1, ([path], context) => {
    const file = read(path, context);
    return remember(results, file, () => derive(file));
  });
}

function fileexists([path]: readonly Value[], context: FunctionContext): Value {
  const target = locate(path, context);
  const entry = context.files.list(dirname(target)).find(({ name }) => name === basename(target));
  return entry?.isDirectory ? reject("fileexists was given a directory") : bool(entry !== undefined);
}

function fileset([path, pattern]: readonly Value[], context: FunctionContext): Value {
  const base = resolve(context.directory, text(path));
  return toSet(glob(context.files, base, text(pattern)).map((match) => string(relative(base, match))));
}

/** Go's `filepath.Dir`, which also tidies the path. */
function directoryOf(path: string): string {
  return posix.normalize(path.slice(0, path.lastIndexOf("/") + 1)).replace(/(?<=.)\/$/, "");
}

export const fileFunctions: Family = {
  ...Object.fromEntries(DIGESTS.map(([name, hash]) => [`file${name}`, reading((file) => string(hash(file.text)))])),
  abspath: taking(1, 1, ([path], context) => string(resolve(context.directory, text(path)))),
  basename: transforming((path) => posix.basename(path) || (path ? "/" : ".")),
  dirname: transforming(directoryOf),
  file: reading((file) => ({ ...string(file.text.normalize()), file })),
  filebase64: reading((file) => string(base64encode(file.text))),
  fileexists: taking(1, 1, fileexists),
  fileset: taking(2, 2, fileset),
  pathexpand: transforming(expandHome),
  templatefile: taking(2, 2, ([path, variables], context) => {
    return context.renderTemplate(read(path, context), mapOf(variables).entries);
  }),
};
