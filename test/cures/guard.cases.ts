import { join } from "node:path";
import { expect } from "vitest";
import { SCENARIOS } from "../checks/plan/scenarios/index.ts";
import { arrange } from "../providers-live/support/guard.ts";

/** The cure of a refusal has worked when a new plan passes, and `tfpx apply` then loses nothing. */
export const cases = SCENARIOS.filter(({ cured }) => cured).map((scenario) => {
  const { name, provider, flagsOfCure, rules, warnings = [], afterPlan, byHand, mayLose, cured } = scenario;
  return {
    code: [...rules, ...warnings][0],
    name,
    provider,
    async provoke(context) {
      const { root, apply } = await arrange(context, scenario);
      const file = join(root.env.TMPDIR, "guarded.tfplan");
      let [mishap, flags] = [afterPlan, scenario.flags ?? []];
      async function argv() {
        await root.run("plan", "-input=false", `-out=${file}`, ...flags);
        await mishap?.(root.cluster);
        mishap = undefined;
        return ["check", "--plan", file, ...(flags.includes("-refresh-only") ? ["--refresh-only"] : [])];
      }
      async function afterwards(left) {
        if (cured.plansOnly || left.some(({ code }) => code === rules[0])) return;
        const { status, output } = await apply(["-auto-approve", ...flags]);
        expect(status, output).toBe(0);
        if (cured.afterwards) expect(cured.afterwards(root)).toBe(true);
      }
      function act(_cure, index) {
        byHand?.(root, index);
        flags = flagsOfCure ?? flags;
      }
      const programs = cured.programs?.(root);
      return {
        site: root,
        argv,
        address: cured.address,
        byHand: (byHand || flagsOfCure) && act,
        programs,
        mayLose,
        afterwards,
      };
    },
  };
});
