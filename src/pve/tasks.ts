import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { orUserError, UserError } from "../support/errors.ts";
import type { Reader } from "./session.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1_000;
/** For how long questions may fail in a row. The work goes on whether or not they are answered. */
const PATIENCE_MS = 10_000;

/** What a write returns: the id of its task, or nothing where this version of PVE does the work at once. */
export const upidSchema = z.nullable(z.string().check(z.regex(/^UPID:[^:]+:/)));

export const taskStatusSchema = z.looseObject({ status: z.string(), exitstatus: z.optional(z.string()) });
export const logSchema = z.array(z.object({ n: z.coerce.number(), t: z.coerce.string() }));

export class TaskError extends UserError {
  constructor(
    upid: string,
    readonly exitStatus: string,
  ) {
    super(`the task ${upid} failed: ${exitStatus}`, `Read its log on the node: pvenode task log '${upid}'.`);
  }
}

/** Asks until there is an answer, and gives undefined if the time is up first. Throws only once asking has failed for a while. */
export async function poll<Answer>(
  ask: () => Promise<Answer | undefined>,
  timeoutMs: number,
): Promise<Answer | undefined> {
  const end = Date.now() + timeoutMs;
  let failingSince: number | undefined;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      const answer = await ask();
      if (answer !== undefined || Date.now() >= end) return answer;
      failingSince = undefined;
    } catch (error) {
      const failure = orUserError(error);
      failingSince ??= Date.now();
      if (Date.now() >= Math.min(end, failingSince + PATIENCE_MS)) throw failure;
    }
    await sleep(pause);
  }
}

function pathOf(upid: string, part: string): string[] {
  return ["nodes", upid.split(":")[1] ?? "", "tasks", upid, part];
}

/** Undefined while the task runs. */
export async function readExitStatus(client: Reader, upid: string): Promise<string | undefined> {
  const { status, exitstatus = "no status" } = await client.get(pathOf(upid, "status"), taskStatusSchema);
  return status === "running" ? undefined : exitstatus;
}

/** Whether a task ended well, if with warnings. */
export function isSuccess(exitStatus: string): boolean {
  return /^(OK|WARNINGS: \d+)$/.test(exitStatus);
}

/** Undefined for a task that ended well. */
export function failureOf(upid: string, exitStatus: string): TaskError | undefined {
  return isSuccess(exitStatus) ? undefined : new TaskError(upid, exitStatus);
}

/** The lines of a task's log that follow the first `start`. */
export async function readTaskLog(client: Reader, upid: string, start: number): Promise<string[]> {
  const lines = await client.get(pathOf(upid, "log"), logSchema, { start, limit: 5000 });
  // PVE makes up this line for a log that has nothing more.
  return lines.filter(({ n, t }) => n > start && t !== "no content").map(({ t }) => t);
}

/** Resolves when the task has ended well. Only a `TaskError` says that it has ended otherwise. */
export async function waitForTask(client: Reader, upid: string | null, timeoutMs: number): Promise<void> {
  if (upid === null) return;
  const exitStatus = await poll(() => readExitStatus(client, upid), timeoutMs);
  if (exitStatus === undefined) {
    throw new UserError(
      `the task ${upid} is still running after ${Math.round(timeoutMs / 1000)} s`,
      `It has not been stopped. Follow it in the task log of ${upid.split(":")[1]}, and run the command again when it has ended.`,
    );
  }
  const failure = failureOf(upid, exitStatus);
  if (failure) throw failure;
}
