import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { UserError } from "../support/errors.ts";
import type { Reader } from "./session.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1_000;

/** What a write returns: the id of its task, or nothing where this version of PVE does the work at once. */
export const upidSchema = z.nullable(z.string().check(z.regex(/^UPID:[^:]+:/)));

export const taskStatusSchema = z.looseObject({ status: z.string(), exitstatus: z.optional(z.string()) });

/** Resolves when the task has ended well, if with warnings. */
export async function waitForTask(client: Reader, upid: string | null, timeoutMs: number): Promise<void> {
  if (upid === null) return;
  const [, node = ""] = upid.split(":");
  const end = Date.now() + timeoutMs;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const { status, exitstatus = "no status" } = await client.get(
      ["nodes", node, "tasks", upid, "status"],
      taskStatusSchema,
    );
    if (status !== "running") {
      if (/^(OK|WARNINGS: \d+)$/.test(exitstatus)) return;
      throw new UserError(
        `the task ${upid} failed: ${exitstatus}`,
        `Read its log on the node: pvenode task log '${upid}'.`,
      );
    }
    if (Date.now() >= end) {
      throw new UserError(
        `the task ${upid} is still running after ${Math.round(timeoutMs / 1000)} s`,
        `It has not been stopped. Follow it in the task log of ${node}, and run the command again when it has ended.`,
      );
    }
    await sleep(pause);
  }
}
