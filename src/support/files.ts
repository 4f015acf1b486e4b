import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, LimitError, UserError } from "./errors.ts";

export const MIB = 2 ** 20;

/** How a text starts: with a byte order mark, or with ASCII characters and their zero bytes. */
const WIDE_ENCODINGS = Object.entries({
  "UTF-32": /^(fffe0000|0000feff)/,
  "UTF-16": /^(fffe|feff|((?!00)[0-7].00){2}|(00(?!00)[0-7].){2})/,
});

/** The file is an archive, as a saved plan is. */
export class ArchiveError extends UserError {}

function decode(path: string, bytes: Buffer): string {
  const start = bytes.toString("hex", 0, 4);
  const [encoding] = WIDE_ENCODINGS.find(([, pattern]) => pattern.test(start)) ?? [];
  if (encoding) {
    throw new UserError(
      `${path}: not UTF-8 text, but ${encoding}`,
      "Save it as UTF-8. Windows PowerShell's `>` writes UTF-16, so use `| Out-File -Encoding utf8 FILE` in its place.",
    );
  }
  if (isUtf8(bytes)) return bytes.toString();
  if (start === "504b0304")
    throw new ArchiveError(`${path}: not UTF-8 text, but a zip archive`, "Name a text file instead.");
  throw new UserError(`${path}: not UTF-8 text`, "Save it as UTF-8, or decrypt it first.");
}

/** A file's text with any byte order mark kept, so that writing it back gives the same bytes. */
export function readText(path: string, limitMib: number): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new UserError(`${path}: not a regular file`, "Name a file instead.");
    if (stats.size > limitMib * MIB) {
      throw new LimitError(`${path}: larger than the limit of ${limitMib} MiB`, "Split it into smaller files.");
    }
    return decode(path, readFileSync(path));
  } catch (error) {
    const code = errorCode(error);
    if (code === "ENOTDIR") return undefined;
    throw code ? new UserError(`${path}: cannot be read (${code})`, "Check its permissions.") : error;
  }
}

export function gitTop(directory: string): string | undefined {
  if (existsSync(join(directory, ".git"))) return directory;
  return dirname(directory) === directory ? undefined : gitTop(dirname(directory));
}
