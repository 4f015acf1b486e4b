import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { verify } from "../../src/project/verify.ts";
import { UserError } from "../../src/support/errors.ts";
import { parsePlan } from "../../src/terraform/plan.ts";

/** A real plan after a move: it migrates the VM back, and creates the container. */
const moved = parsePlan(
  readFileSync(new URL("../recordings/lifecycle/bpg-0.111.1/plan-moved.json", import.meta.url), "utf8"),
  "plan",
);
const [empty, failed] = [{ ...moved, changes: [] }, new UserError("HTTP 595", "")];
const [VM, CT] = ["proxmox_virtual_environment_vm.vm", "proxmox_virtual_environment_container.ct"];
const both = [VM, CT].map((address) => ({ address, argument: "node_name" }));

test.each([
  ["an empty plan passes", both, moved, empty, [], false],
  [
    "what is left is named, but is not worse",
    both,
    moved,
    moved,
    [`the plan would still change ${VM}.node_name`, `the plan would create ${CT}`],
    false,
  ],
  ["a change to something else in the guest passes", [{ address: VM, argument: "name" }], moved, moved, [], false],
  [
    "a new change anywhere is worse",
    [],
    empty,
    moved,
    [`the plan would create ${CT}`, `the plan would still change ${VM}`],
    true,
  ],
  ["an allowed side effect is not", both.map((intent) => ({ ...intent, follows: true })), empty, moved, [], false],
  ["a plan that starts to fail is worse", both, moved, failed, ["the plan fails: HTTP 595"], true],
  ["one that failed before is not", both, failed, failed, ["the plan fails: HTTP 595"], false],
])("%s", (_, intents, before, after, faults, isWorse) => {
  expect(verify(intents, before, after)).toMatchObject({ faults, isWorse });
});
