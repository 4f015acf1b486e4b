import type { Reader } from "../pve/session.ts";
import { readTaskLog } from "../pve/tasks.ts";
import { orUserError } from "../support/errors.ts";

const REPORT_EVERY_MS = 5_000;

/**
 * Call the result as often as you like: every few seconds it tells how far a task is, in the last words of its log.
 * @param untilThen What to say while there is no task yet.
 */
export function taskProgress(
  client: Reader,
  report: (news: string) => void,
  untilThen = "waiting",
): (upid?: string) => Promise<void> {
  const started = Date.now();
  let [reported, lines, last] = [started, 0, ""];
  return async (upid) => {
    if (Date.now() - reported < REPORT_EVERY_MS) return;
    reported = Date.now();
    // The log only adds detail.
    const added = upid ? await readTaskLog(client, upid, lines).catch(orUserError) : [];
    if (Array.isArray(added)) [lines, last] = [lines + added.length, added.at(-1) ?? last];
    const news = last.replace(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d /, "") || (upid ? "under way" : untilThen);
    report(`${Math.round((reported - started) / 1000)} s: ${news}`);
  };
}
