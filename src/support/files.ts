import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, UserError } from "./errors.ts";

export const MIB = 2 ** 20;

/** A file's text with any byte order mark kept, so that writing it back gives the same bytes. */
export function readText(path: string, limitMib: number): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new UserError(`${path}: not a regular file`, "Name a file instead.");
    if (stats.size > limitMib * MIB) {
      throw new UserError(`${path}: larger than the limit of ${limitMib} MiB`, "Split it into smaller files.");
    }
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    const code = errorCode(error);
    if (code === "ENOTDIR") return undefined;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") {
      throw new UserError(`${path}: not UTF-8 text`, "Save it as UTF-8, or decrypt it first.");
    }
    throw code ? new UserError(`${path}: cannot be read (${code})`, "Check its permissions.") : error;
  }
}

export function gitTop(directory: string): string | undefined {
  if (existsSync(join(directory, ".git"))) return directory;
  return dirname(directory) === directory ? undefined : gitTop(dirname(directory));
}
