import { PassThrough, Writable } from "node:stream";
import { describe, test } from "vitest";
import { main } from "../../src/cli.ts";
import { SCENARIOS } from "../checks/plan/scenarios/index.ts";
import { cleanEnvironment } from "../support/run.ts";
import { gatedEnvironment } from "./support/batches.ts";
import { arrange } from "./support/guard.ts";
import { liveRoot, TELMATE_RC6, vmResource } from "./support/index.ts";

/** As one line, without the marks of sensitivity and the attributes that are unset. */
function trimmed(document) {
  const isNoise = (key, value) =>
    key.endsWith("_sensitive") || value === null || (value?.length === 0 && key !== "lineage");
  return `${JSON.stringify(document, (key, value) => (isNoise(key, value) && !/^\d+$/.test(key) ? undefined : value))}\n`;
}

async function record(root, { name, flags = [] }, { format_version, resource_changes, resource_drift, prior_state }) {
  const { cluster } = root;
  const data = prior_state?.values?.root_module.resources?.filter(({ mode }) => mode === "data");
  const read = data?.length ? { values: { root_module: { resources: data } } } : undefined;
  const guests = cluster.guests().map(({ vmid, type, node, config }) => ({ vmid, type, node, config }));
  const offline = cluster.nodes.filter((node) => !cluster.node(node).online);
  root.record(`guard/${name}`, {
    "main.tf": root.read("main.tf"),
    "plan.json": trimmed({ format_version, planned_values: {}, resource_changes, resource_drift, prior_state: read }),
    "cluster.json": `${JSON.stringify({ guests, offline })}\n`,
    ...((read || flags.includes("-destroy")) && { "state.json": trimmed(await root.state()) }),
  });
}

/** `tfpx apply`, with something that happens while its question stands. */
async function applyAndAnswer(root, flags, meanwhile, answer) {
  const [stdin, output] = [new PassThrough(), { stdout: "", stderr: "" }];
  const [stdout, stderr] = Object.keys(output).map(
    (name) =>
      new Writable({
        async write(chunk, _encoding, done) {
          output[name] += chunk;
          done();
          if (!String(chunk).includes("Enter a value")) return;
          await meanwhile();
          stdin.end(answer);
        },
      }),
  );
  const env = cleanEnvironment({
    ...root.env,
    ...gatedEnvironment(root.provider, root.cluster),
  });
  const status = await main(["apply", "-no-color", ...flags], { stdin, stdout, stderr, env, cwd: root.directory });
  return { status, ...output };
}

describe.concurrent("the guard", () => {
  test.for(SCENARIOS.map((each) => [each.name, each.provider.label, each]))(
    "%s, %s",
    async ([, , scenario], context) => {
      const { afterPlan, flags = [], rules, warnings = [], says = /^/, liveOnly } = scenario;
      const { root } = await arrange(context, scenario);
      const plan = process.env.RECORD && !liveOnly && (await root.plan(...flags)).json;

      // Unless the harm comes after the plan, the answer is no: a plan that passes gets as far as the question.
      const { status, stdout, stderr } = await applyAndAnswer(
        root,
        flags,
        () => afterPlan?.(root.cluster),
        afterPlan ? "yes\n" : "no\n",
      );
      if (plan) await record(root, scenario, plan);
      const count = (label) => stderr.split("\n").filter((line) => line.startsWith(label)).length;
      context.expect([count("Problem:"), count("Warning:")], stdout + stderr).toEqual([rules.length, warnings.length]);
      context.expect(stderr.replace(/\n */g, " ")).toMatch(says);
      if (rules.length > 0) context.expect(status).toBe(2);
      else context.expect(stdout, stderr).toMatch(/cancelled|0 added, 0 changed, 0 destroyed/);
      context.expect(root.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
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
