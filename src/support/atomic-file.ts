import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode, UserError } from "./errors.ts";

/** Runs file operations, and reports a failure of theirs as a `UserError` about `path`. */
export function writing<Result>(path: string, operations: () => Result): Result {
  try {
    return operations();
  } catch (error) {
    const code = errorCode(error);
    if (!code) throw error;
    if (code === "EROFS") {
      throw new UserError(
        `${path}: cannot be written, because its file system is read-only`,
        "Mount it for writing, or run tfpx in a copy that can be written.",
      );
    }
    throw new UserError(
      `${path}: cannot be written (${code})`,
      "Check that you own it, that you may write to it and to its directory, and that the disk has room.",
    );
  }
}

function targetOf(path: string): string {
  return fs.existsSync(path) ? fs.realpathSync(path) : path;
}

/** A name that Terraform does not load, and that a later run can find after a crash. */
function temporaryFor(target: string): string {
  return join(dirname(target), `.${basename(target)}.tfpx-tmp`);
}

export function removeLeftover(path: string): void {
  writing(path, () => fs.rmSync(temporaryFor(targetOf(path)), { force: true }));
}

/** Makes a rename or a removal survive a power cut. */
export function syncDirectory(directory: string): void {
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(directory, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function fill(temporary: string, text: string, old: fs.Stats | undefined, mode: number | undefined): void {
  const keptMode = old ? old.mode & 0o7777 : mode;
  const descriptor = fs.openSync(temporary, "wx", keptMode === undefined ? 0o666 : 0o600);
  try {
    fs.writeFileSync(descriptor, text);
    const made = fs.fstatSync(descriptor);
    if (old && (old.uid !== made.uid || old.gid !== made.gid)) fs.fchownSync(descriptor, old.uid, old.gid);
    if (keptMode !== undefined) fs.fchmodSync(descriptor, keptMode);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Replaces a file whole or not at all. Its mode, its owner and any link to it stay; `mode` is for a new file. */
export function writeAtomically(path: string, text: string, mode?: number): void {
  writing(path, () => {
    const target = targetOf(path);
    const temporary = temporaryFor(target);
    const old = fs.statSync(target, { throwIfNoEntry: false });
    // A rename would replace a read-only file without complaint.
    if (old) fs.accessSync(target, fs.constants.W_OK);
    removeLeftover(target);
    try {
      fill(temporary, text, old, mode);
      fs.renameSync(temporary, target);
    } catch (error) {
      removeLeftover(target);
      throw error;
    }
    syncDirectory(dirname(target));
  });
}
