import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { A, block, boundForBirch, CT, labelOf, nodeEstate, PUSH } from "../push/support.ts";
import { AUDITOR } from "../simulator/index.ts";

/** `arrange` may give more of the scene. Afterwards the nodes must agree everywhere. */
const pushing = (code, build, arrange = () => {}) => ({
  code,
  name: "push-nodes",
  async provoke() {
    const site = await build();
    const afterwards = async () => expect(await site.json(["status"])).toMatchObject({ status: 0, problems: [] });
    return { site, argv: PUSH, afterwards, ...arrange(site) };
  },
});

const moveTo = (node) => (site) => site.cluster.move(100, node);

async function withTemplateByNode() {
  const clone = "  clone {\n    vm_id = { alder = 9000, birch = 9002 }[local.node]\n  }\n";
  const site = await nodeEstate(`locals {\n  node = "birch"\n}\n${block(A, "local.node", clone)}`, { [A]: "alder" });
  const state = JSON.parse(readFileSync(site.statePath, "utf8"));
  state.resources[0].instances[0].attributes.clone = [{ vm_id: 9000 }];
  writeFileSync(site.statePath, JSON.stringify(state));
  return site;
}

async function withTemplateLookedUp() {
  const lookup = 'data "external" "template" {\n  query = { node = local.node }\n}\n';
  const clone = "  clone {\n    vm_id = data.external.template.result.id\n  }\n";
  const site = await nodeEstate(`locals {\n  node = "birch"\n}\n${lookup}${block(A, "local.node", clone)}`, {
    [A]: "alder",
  });
  const state = JSON.parse(readFileSync(site.statePath, "utf8"));
  state.resources.push({
    mode: "data",
    type: "external",
    name: "template",
    provider: 'provider["registry.opentofu.org/hashicorp/external"]',
    instances: [{ schema_version: 0, attributes: { query: { node: "alder" }, result: { id: "9000" } } }],
  });
  writeFileSync(site.statePath, JSON.stringify(state));
  return site;
}

export const cases = [
  { ...pushing("cannot-migrate", withTemplateLookedUp), name: "push-nodes, with a template looked up on the node" },
  { ...pushing("cannot-migrate", withTemplateByNode), name: "push-nodes, with a template for each node" },
  pushing("needs-restart", () => boundForBirch([CT])),
  pushing(
    "deliberate-move",
    () => boundForBirch([CT]),
    () => ({ argv: ["status"] }),
  ),
  pushing("conflict", boundForBirch, moveTo("cedar")),
  pushing("node-drift", () => nodeEstate(block(A, "alder"), { [A]: "alder" }), moveTo("birch")),
  pushing("cannot-migrate", boundForBirch, ({ cluster }) => {
    cluster.node("birch").bridges = [];
    return { byHand: () => void cluster.node("birch").bridges.push("vmbr0") };
  }),
  pushing("bridge-unchecked", boundForBirch, ({ cluster }) => {
    const withToken = (audit) => ({ TFPX_API_TOKEN: cluster.addToken({ privileges: [...audit, "VM.Migrate"] }) });
    return {
      argv: ["push-nodes", "--dry-run"],
      env: withToken(AUDITOR.filter((each) => each !== "SDN.Audit")),
      byHand: () => ({ argv: PUSH, env: withToken(AUDITOR) }),
    };
  }),
  pushing("push-failed", boundForBirch, ({ cluster }) => {
    cluster.inject({ method: "POST", status: 500, reason: "too many migrations", times: 1 });
    return { byHand() {} };
  }),
  pushing("push-unrecorded", boundForBirch, (site) => {
    site.cluster.duringMigration(() => writeFileSync(labelOf(site), ""));
    return { byHand: () => rmSync(labelOf(site)) };
  }),
];
