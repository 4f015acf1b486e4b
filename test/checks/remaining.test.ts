import { expect, test } from "vitest";
import { remainingIn } from "../../src/checks/remaining.ts";
import { Project } from "../../src/project/project.ts";
import { parsePlan } from "../../src/terraform/plan.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree } from "../support/tree.ts";
import { block, vm } from "./support.ts";

const [VM, FILE, SETUP] = [`${BPG_VM}.a`, "proxmox_virtual_environment_download_file.os", "terraform_data.setup"];
const REPLACE = ["delete", "create"];
const FOLLOWED = { address: VM, argument: "node_name" };

const change = (address, actions, before, after, { reason, paths } = {}) => ({
  address,
  mode: "managed",
  type: address.split(".")[0],
  action_reason: reason,
  change: { actions, before, after, replace_paths: paths },
});

/** The guest has moved from alder to birch, and tfpx has followed it in text and state. */
function remaining(text, changes, { drift = [], intents = [FOLLOWED] } = {}) {
  const directory = temporaryTree({ "main.tf": vm("a", 'node_name = "birch"\ndescription = "new"') + text });
  const attributes = { node_name: "alder", description: "old" };
  const state = { instances: [{ address: VM, mode: "managed", type: BPG_VM, name: "a", module: "", attributes }] };
  const project = new Project({ directory, cwd: directory, env: {}, variables: [], connection: {} }, state);
  const edited = change(
    VM,
    ["update"],
    { ...attributes, node_name: "birch" },
    { node_name: "birch", description: "new" },
  );
  const plan = {
    format_version: "1.2",
    planned_values: {},
    resource_changes: [edited, ...changes],
    resource_drift: drift,
  };
  return remainingIn(project, parsePlan(JSON.stringify(plan), "plan"), intents);
}

const triggeredBy = (address) =>
  block("terraform_data", "setup", `lifecycle {\nreplace_triggered_by = [${address}]\n}`);
const triggered = change(SETUP, REPLACE, {}, {}, { reason: "replace_by_triggers" });
const reader = block("terraform_data", "setup", `triggers_replace = ${VM}.node_name`);
const reread = change(
  SETUP,
  REPLACE,
  { triggers_replace: "alder" },
  { triggers_replace: "birch" },
  { paths: [["triggers_replace"]] },
);
const dropped = (address) => [
  [change(address, ["create"], null, {})],
  { drift: [change(address, ["delete"], { id: "a" }, null)] },
];

test("H9: a managed file that the refresh dropped follows from the drift", () => {
  expect(remaining("", ...dropped(FILE)).fromDrift).toEqual([
    `create ${FILE}, because the refresh did not find ${FILE}`,
  ]);
});

test("so does a reader of the node, unless it was allowed", () => {
  expect(remaining(reader, [reread]).fromDrift).toEqual([
    `replace ${SETUP}, because ${VM}.node_name changed outside Terraform`,
  ]);
  expect(remaining(reader, [reread], { intents: [FOLLOWED, { address: SETUP, follows: true }] }).fromDrift).toEqual([]);
});

test("the owner's edit, what it triggers, and another provider's drift are only named", () => {
  expect(remaining(triggeredBy(VM), [triggered])).toEqual({
    fromDrift: [],
    others: [`update ${VM}`, `replace ${SETUP}`],
  });
  expect(remaining("", ...dropped("local_file.a"))).toEqual({
    fromDrift: [],
    others: ["create local_file.a", `update ${VM}`],
  });
});
