import { describe, test } from "vitest";
import { SCENARIOS } from "../checks/plan/scenarios.ts";
import { gatedEnvironment } from "./support/batches.ts";
import { liveRoot, TELMATE_RC6, vmResource } from "./support/index.ts";

/** Without the parts that the guard does not read, and the attributes that are unset. */
function trimmed({ format_version, resource_changes, resource_drift }) {
  const plan = { format_version, planned_values: {}, resource_changes, resource_drift };
  const isNoise = (key, value) =>
    key.endsWith("_sensitive") || key === "after_unknown" || value === null || value?.length === 0;
  return `${JSON.stringify(plan, (key, value) => (isNoise(key, value) && !/^\d+$/.test(key) ? undefined : value))}\n`;
}

describe.concurrent("the guard", () => {
  test.for(SCENARIOS.map((each) => [each.name, each.provider.label, each]))(
    "%s, %s",
    async ([, , scenario], context) => {
      const { name, provider, main, templates, drift, edit, run, flags = [], rules, says = /./ } = scenario;
      const root = await liveRoot(context, provider, {
        files: { "main.tf": main },
        cluster: templates && { guests: templates },
      });
      const { cluster } = root;
      await root.apply();
      await drift?.(cluster);
      if (edit) root.edit("main.tf", ...edit);
      if (run) await root.run(...run);
      const guests = cluster
        .guests()
        .map(({ vmid, type, node, config }) => ({ vmid, type, node, config: { ...config } }));
      const offline = cluster.nodes.filter((node) => !cluster.node(node).online);
      root.record(`guard/${name}`, {
        "plan.json": trimmed((await root.plan(...flags)).json),
        "cluster.json": `${JSON.stringify({ guests, offline })}\n`,
      });
      cluster.clearRecord();

      // The answer is no, so a plan that passes the guard gets as far as the question, or has nothing to ask about.
      const { status, stdout, stderr } = await root.tfpx(["apply", "-no-color", ...flags], {
        env: gatedEnvironment(provider, cluster),
        stdin: "no\n",
      });
      if (rules.length > 0) {
        context.expect([status, stderr.match(/^Problem:/gm)?.length], stdout + stderr).toEqual([2, rules.length]);
        context.expect(stderr.replaceAll("\n", " ")).toMatch(says);
      } else {
        context.expect(stdout, stderr).toMatch(/cancelled|0 added, 0 changed, 0 destroyed/);
      }
      context.expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    },
  );
});

test("old Telmate overwrites a managed VM that has the new one's name, unless the guard refuses", async (context) => {
  const first = vmResource(TELMATE_RC6, { name: '"web"' });
  const root = await liveRoot(context, TELMATE_RC6, { files: { "main.tf": first } });
  const { cluster } = root;
  await root.apply();
  root.write({ "main.tf": first + vmResource(TELMATE_RC6, { label: "second", name: '"web"', vmid: 102 }) });
  const writes = () => cluster.requests.filter(({ method }) => method !== "GET").map(({ path }) => path);
  cluster.clearRecord();
  const { status, stderr } = await root.tfpx(["apply", "--yes"], { env: gatedEnvironment(TELMATE_RC6, cluster) });
  context.expect([status, writes()], stderr).toEqual([2, []]);
  await root.attempt("apply", "-auto-approve");
  context.expect(writes()).toContainEqual(context.expect.stringContaining("/qemu/101/config"));
});
