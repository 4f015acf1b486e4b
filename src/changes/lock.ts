import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { writing } from "../support/atomic-file.ts";
import { errorCode, UserError } from "../support/errors.ts";

const CLAIM = /^lock\.(\d+)\.[\w-]+\.(.*)$/;
const HOST = encodeURIComponent(hostname());
const PATIENCE_MS = 5000;
/** No write takes this long. It frees a claim made on another host, or by a process whose id has been reused. */
const EXPIRY_MINUTES = 15;
const MOST_TRIES = 100;

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // A container without an init process never reaps an orphan.
    return !(fs.existsSync(`/proc/${pid}/stat`) && /\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8")));
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function isLive(folder: string, name: string): boolean {
  const [, pid, host] = CLAIM.exec(name) ?? [];
  const made = fs.statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - made < EXPIRY_MINUTES * 60_000 && (host !== HOST || isRunning(Number(pid)));
}

/** Not with `recursive`, which reports a read-only file system as ENOENT, and on some others never returns. */
function makeFolder(folder: string): void {
  try {
    fs.mkdirSync(folder, { mode: 0o700 });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    assertFolder(folder);
  }
}

/** It may be absent, or a link to a directory. */
function assertFolder(folder: string): void {
  const entry = fs.lstatSync(folder, { throwIfNoEntry: false });
  if (!entry || entry.isDirectory() || (fs.existsSync(folder) && fs.statSync(folder).isDirectory())) return;
  throw new UserError(
    `${folder}: ${entry.isSymbolicLink() ? "is a link that leads to no directory" : "is not a directory"}, so tfpx cannot keep its journal there`,
    "Move it away, or make it a directory.",
  );
}

/**
 * Each contender adds a claim of its own and then looks for others, so two can never both win,
 * and clearing away a dead claim cannot remove a live one.
 */
class Claims {
  private own: string[] = [];

  constructor(private readonly folder: string) {}

  add(pid: number): void {
    const name = `lock.${pid}.${randomUUID()}.${HOST}`;
    for (let tries = 1; !this.own.includes(name); tries++) {
      try {
        makeFolder(this.folder);
        fs.writeFileSync(join(this.folder, name), "");
        this.own.push(name);
      } catch (error) {
        // A run that wrote nothing may just have removed the folder.
        if (errorCode(error) !== "ENOENT" || tries === MOST_TRIES) throw error;
      }
    }
  }

  rival(): string | undefined {
    const others = (): string[] => fs.readdirSync(this.folder).filter((n) => CLAIM.test(n) && !this.own.includes(n));
    // Listed anew after each removal, since a run may have claimed for its child just before it died.
    for (let [name] = others(); name !== undefined; [name] = others()) {
      if (isLive(this.folder, name)) return name;
      fs.rmSync(join(this.folder, name), { force: true });
    }
    return undefined;
  }

  release(): void {
    for (const name of this.own.splice(0)) fs.rmSync(join(this.folder, name), { force: true });
    try {
      fs.rmdirSync(this.folder);
    } catch {
      // It holds a journal, or another run's claim.
    }
  }
}

async function acquire(folder: string, claims: Claims): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(20 + Math.random() * 100)) {
    const rival = writing(folder, () => {
      claims.add(process.pid);
      return claims.rival();
    });
    if (rival === undefined) return;
    claims.release();
    if (Date.now() < deadline) continue;
    const [, pid, host] = CLAIM.exec(rival) ?? [];
    throw new UserError(
      `another run of tfpx is writing here (process ${pid} on ${host})`,
      `Wait for it to end, then run tfpx again. If it is dead, delete ${join(folder, rival)}.`,
    );
  }
}

/** `holdFor` keeps the lock held while a child lives, so that no run recovers under a push that is still going on. */
export async function withLock<Result>(
  folder: string,
  work: (holdFor: (pid: number) => void) => Promise<Result>,
): Promise<Result> {
  const claims = new Claims(folder);
  await acquire(folder, claims);
  try {
    return await work((pid) => writing(folder, () => claims.add(pid)));
  } finally {
    claims.release();
  }
}
