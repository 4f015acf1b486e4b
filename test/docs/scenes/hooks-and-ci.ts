import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { temporaryTree } from "../../support/tree.ts";
import { commitAll, example } from "../example.ts";

const COMPLETIONS = [".local/share/bash-completion/completions", ".config/fish/completions"];

export const scenes = {
  finding: { start: example() },
  clean: { start: example() },
  hook: {
    needs: ["git", "pre-commit"],
    start: example((site) => Object.assign(site.env, { PRE_COMMIT_HOME: temporaryTree() })),
    steps: { commitAll },
    afterwards: ({ cwd }) => expect(existsSync(join(cwd, ".git/hooks/pre-commit"))).toBe(true),
  },
  pipeline: { provider: BPG, start: example() },
  job: { needs: ["git"], start: example(), steps: { commitAll } },
  completion: {
    start() {
      const cwd = temporaryTree();
      for (const folder of COMPLETIONS) mkdirSync(join(cwd, folder), { recursive: true });
      return { cwd, env: { HOME: cwd } };
    },
  },
};
