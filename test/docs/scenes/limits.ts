import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { temporaryTree, writeTree } from "../../support/tree.ts";
import { example } from "../example.ts";

const PLAN = new URL("../../recordings/guard/H1-count-to-for-each/bpg-0.111.1/plan.json", import.meta.url);

const holding = (files) => () => ({ cwd: temporaryTree(files()), env: {} });

export const scenes = {
  steps: { start: holding(() => ({})) },
  size: { start: holding(() => ({ "generated.tf": "#".repeat(5 * 2 ** 20) })) },
  encoding: {
    start: example(({ cwd }) =>
      writeTree(cwd, { "plan.json": Buffer.from(`\ufeff${readFileSync(PLAN, "utf8")}`, "utf16le") }),
    ),
  },
  journal: {
    start: example(({ cwd, cluster }) => {
      cluster.move(101, "birch");
      symlinkSync("absent", join(cwd, ".tfpx"));
    }),
  },
};
