import { execa } from "execa";
import { expect } from "vitest";
import { testWith } from "../support/binaries.ts";
import { estate } from "../support/estate.ts";
import { httpBackend } from "../support/http-backend.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";
import { vm } from "./support.ts";

for (const binary of ["tofu", "terragrunt"]) {
  testWith("tofu", binary)(
    `${binary}: a backend that answers shows the move, and one that hangs is given up`,
    async () => {
      const backend = await httpBackend();
      const files = { "backend.tf": backend.block, ...(binary === "terragrunt" && { "terragrunt.hcl": "" }) };
      const { cwd, env, move, stateText } = await estate({ files, guests: { [`${BPG_VM}.a`]: "alder" } });
      // Before there are guests, so that init needs no provider.
      await execa(binary, ["init"], { cwd, env: cleanEnvironment(), extendEnv: false });
      writeTree(cwd, { "main.tf": vm("a", 'node_name = "alder"') });
      backend.state = stateText();
      move({ [`${BPG_VM}.a`]: "birch" });
      const check = async (...args) => JSON.parse((await tfpx(["check", "--json", ...args], { cwd, env })).stdout);
      expect(await check("--timeout", "60")).toMatchObject({ notes: [], findings: [{ rule: "node-drift" }] });

      backend.intercept = () => new Promise(() => {});
      expect(await check("--timeout", "2")).toMatchObject({
        findings: [],
        notes: [{ message: expect.stringMatching(/state.* 2 s$/) }],
      });
      expect(backend.lock).toBe("");
    },
  );
}
