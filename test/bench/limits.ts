// What it costs to refuse a configuration that would take without end.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { RUNAWAYS } from "../hcl/runaway.ts";
import { measureTfpx, target } from "./measure.ts";

export async function benchmarkLimits() {
  for (const [name, [files]] of Object.entries(RUNAWAYS)) {
    const cwd = mkdtempSync(join(tmpdir(), "tfpx-bench-"));
    try {
      for (const [path, text] of Object.entries(files())) {
        mkdirSync(dirname(join(cwd, path)), { recursive: true });
        writeFileSync(join(cwd, path), text);
      }
      const { cpuSeconds, megabytes, stdout } = await measureTfpx(["check", "--offline"], { cwd, status: 1 });
      if (!stdout.includes("the limit of")) throw new Error(`${name} met no limit:\n${stdout}`);
      target(`${name}, seconds of CPU`, cpuSeconds, { atMost: 10 });
      target(`${name}, peak memory in MB`, megabytes, { atMost: 2000 });
    } finally {
      rmSync(cwd, { recursive: true });
    }
  }
}
