// Writes or recovers a change, and dies of SIGKILL just before the change to the directory that KILL_AT names:
// the Nth, or the first to a file of that name.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { recoverInterrupted } from "../../src/changes/recover.ts";
import { writeChange } from "../../src/changes/write.ts";
import { openState } from "../../src/terraform/open-state.ts";

const { directory, options, change } = JSON.parse(process.argv[2]);
const MUTATIONS = ["mkdir", "writeFile", "rename", "rm", "rmdir", "chmod", "fchmod"];

let remaining = Number(process.env.KILL_AT);
for (const name of MUTATIONS.map((mutation) => `${mutation}Sync`)) {
  const original = fs[name];
  fs[name] = (target, ...rest) => {
    const isOurs = typeof target === "number" || target.startsWith(directory);
    const hasEffect = name !== "rmSync" || fs.existsSync(target);
    const isNamed = String(target).endsWith(`/${process.env.KILL_AT}`);
    if (isOurs && hasEffect && (--remaining === 0 || isNamed)) process.kill(process.pid, "SIGKILL");
    return original(target, ...rest);
  };
}
syncBuiltinESMExports();

const destination = { directory, store: openState({ directory, env: process.env, ...options }) };
await (change ? writeChange(change, destination) : recoverInterrupted(destination));
