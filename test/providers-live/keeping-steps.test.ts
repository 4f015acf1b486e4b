// What test/push/keeping/steps.test.ts shows with a stand-in, here with the real providers, a real kill and a real plan.
import { execa } from "execa";
import { describe, test } from "vitest";
import { atWrite, expectNoLoss, expectWhole, guestNamed } from "../push/keeping/data.ts";
import { BIN, cleanEnvironment } from "../support/run.ts";
import { BPG, TELMATE } from "./support/index.ts";
import { rootWithData } from "./support/keeping.ts";

const MISHAPS = {
  // The providers repeat a request that fails with 500.
  "is refused": () => ({ status: 403, reason: "Permission check failed" }),
  "is the last before a kill": (kill) => ({ before: kill }),
};

const CASES = [BPG, TELMATE].flatMap((provider) =>
  ["vm", "container"].flatMap((kind) => Object.keys(MISHAPS).map((mishap) => ({ provider, kind, mishap }))),
);

describe.concurrent("--keep-data", { timeout: 45 * 60_000 }, () => {
  test.for(CASES)(
    "$provider.label, $kind: whichever write $mishap, a second run ends on an empty plan",
    async ({ provider, kind, mishap }, context) => {
      const { expect } = context;
      const root = await rootWithData(context, provider, [{ kind, label: "db", vmid: 101 }]);
      const { cluster, written } = root;
      const env = cleanEnvironment({ ...root.env, ...root.gated });
      let step = 1;
      for (; ; step++) {
        const old = guestNamed(cluster, "db").identity;
        root.changeTemplate();
        const options = { cwd: root.directory, env, extendEnv: false, reject: false, all: true, stdin: "ignore" };
        const running = execa(process.execPath, [BIN, "apply", "--keep-data", "--yes", "-no-color"], options);
        const fault = atWrite(
          cluster,
          step,
          MISHAPS[mishap](() => void running.kill("SIGKILL")),
        );
        // The binary shares tfpx's output, so this also waits for it.
        const first = await running;
        fault.remove();
        if (!fault.hit) break;
        expectNoLoss(cluster, written, `${fault.hit}\n${first.all}`);
        const second = await root.keep();
        const message = `${fault.hit}\n${first.all}\nThe second run:\n${second.output}`;
        expect(second.status, message).toBe(0);
        expect(guestNamed(cluster, "db").identity, message).not.toBe(old);
        expectWhole(cluster, written, { message });
        expect((await root.plan()).actions, message).toEqual({});
      }
      expect(step).toBeGreaterThan(15);
      await context.annotate(`${step - 1} writes`);
    },
  );
});
