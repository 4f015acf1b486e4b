// tfpx is installed as a package or as one executable with the package's files inside. Only this file knows which.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** Defined by the build, whose output is one level nearer to the package's root. */
declare const BUNDLED: true | undefined;

/** Defined in the executable: its files, by their paths in the package. */
declare const EMBEDDED: ReadonlyMap<string, () => Buffer> | undefined;

export const IS_BUNDLED = typeof BUNDLED !== "undefined";

function onDisk(path: string): string {
  return fileURLToPath(new URL(`${IS_BUNDLED ? ".." : "../.."}/${path}`, import.meta.url));
}

/** A file that is shipped with tfpx, by its path in the package. */
export function readShipped(path: string): Buffer {
  if (typeof EMBEDDED === "undefined") return readFileSync(onDisk(path));
  const read = EMBEDDED.get(path);
  if (!read) throw new Error(`the executable was built without ${path}`);
  return read();
}

/** The shipped files in and below a folder, as sorted paths from that folder. */
export function shippedIn(folder: string): string[] {
  if (typeof EMBEDDED !== "undefined")
    return [...EMBEDDED.keys()]
      .flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []))
      .sort();
  return readdirSync(onDisk(folder), { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(onDisk(folder), path)).isFile())
    .map((path) => path.replaceAll(sep, "/"))
    .sort();
}

/** The program and the arguments that start this same tfpx again, whatever is on PATH. */
export function ownCommand(...args: readonly string[]): [program: string, args: string[]] {
  return [process.execPath, typeof EMBEDDED === "undefined" ? [onDisk("bin/tfpx.js"), ...args] : [...args]];
}
