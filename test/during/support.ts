import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Binary } from "../../src/terraform/binary.ts";
import { parsePlan } from "../../src/terraform/plan.ts";
import { run } from "../changes/fixtures.ts";
import { estate } from "../support/estate.ts";
import { httpBackend } from "../support/http-backend.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";

export const [A, B] = [`${BPG_VM}.a`, `${BPG_VM}.b`];
export const vm = (name, node = "alder") => `resource "${BPG_VM}" "${name}" {\n  node_name = "${node}"\n}\n`;
export const MAIN = vm("a") + vm("b");
export const FIXED = vm("a", "birch") + vm("b");

/** Two VMs on alder, of which the first has moved to birch. */
export async function firstMoved({ files = { "main.tf": MAIN }, attributes = {} } = {}) {
  const site = await estate({ files, guests: { [A]: { node: "alder", attributes }, [B]: "alder" } });
  site.move({ [A]: "birch" });
  return site;
}

/** The same on an `http` backend. The binary pulls and pushes without a provider, so `init` is not shown the guests. */
export async function onBackend(binary) {
  const backend = await httpBackend();
  const site = await firstMoved({ files: { "backend.tf": backend.block } });
  await run(binary, site.cwd, ["init"]);
  writeTree(site.cwd, { "main.tf": MAIN });
  backend.state = site.stateText();
  const env = { ...site.env, TFPX_BINARY: binary };
  const runHere = (argv, options) => tfpx(argv, { cwd: site.cwd, env, ...options });
  async function json(argv) {
    const { status, stdout, stderr } = await runHere([...argv, "--json"]);
    return { status, stderr, ...JSON.parse(stdout) };
  }
  const storedNode = () => JSON.parse(backend.state).resources[0].instances[0].attributes.node_name;
  return { ...site, env, run: runHere, json, backend, storedNode };
}

/** Answers the next push with 504, and gives a function that stores it after all. */
export function delayNextPush(backend) {
  let late = "";
  backend.intercept = (method, body) => {
    if (method !== "POST" || late) return undefined;
    late = body;
    return 504;
  };
  return () => {
    backend.state = late;
  };
}

/**
 * Stands in for the provider: a VM is replaced if it is not on its written node, and so is what `alsoReplaces` names.
 * `meanwhile[n]` runs as plan number n begins, counting from 1, and may throw. Gives the count of plans.
 */
export function standInPlans(site, meanwhile = {}, alsoReplaces = () => []) {
  const plans = { count: 0 };
  const spy = vi.spyOn(Binary.prototype, "plan").mockImplementation(async () => {
    await meanwhile[++plans.count]?.();
    const text = readFileSync(join(site.cwd, "main.tf"), "utf8");
    const resource_changes = [A, B].map((address) => {
      const written = new RegExp(`"${address.split(".")[1]}" {\\s+node_name = "(\\w+)"`).exec(text)[1];
      const { node, vmid } = site.cluster.guest(site.vmidOf(address));
      const actions = written === node && !alsoReplaces(text).includes(address) ? ["no-op"] : ["delete", "create"];
      const [before, after] = [node, written].map((node_name) => ({ id: String(vmid), node_name }));
      return { address, mode: "managed", type: BPG_VM, change: { actions, before, after } };
    });
    return parsePlan(JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes }), "plan");
  });
  onTestFinished(() => spy.mockRestore());
  return plans;
}
