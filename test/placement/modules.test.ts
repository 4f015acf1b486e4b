import { execa } from "execa";
import { describe, expect } from "vitest";
import { clusterFor } from "../pve/support.ts";
import { testWith } from "../support/binaries.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";
import { pathWithTfpx } from "./path.ts";

/** `terraform_data` stands in for a guest that a change of node replaces. */
const configuration = (placeExtra = "") => `variable "endpoint" {}

locals {
  guests = {
    web = { vmid = 101, spread = "web", cores = 2 }
    new = { vmid = 102, spread = "web", candidates = ["alder", "birch"] }
  }
}

module "place" {
  source  = "./modules/tfpx-place"
  guests  = local.guests
  storage = "ceph"
  wait_seconds = 0
  cluster = { endpoints = [var.endpoint], ca_file = "ca.pem" }
  ${placeExtra}
}

module "template" {
  source  = "./modules/tfpx-locate"
  name    = "debian"
  cluster = { endpoints = [var.endpoint], ca_file = "ca.pem" }
}

resource "terraform_data" "guest" {
  for_each         = local.guests
  triggers_replace = module.place.nodes[each.key]
}

output "answers" {
  value = [module.place.nodes, module.template.vmid]
}
`;

describe.each(["tofu", "terraform"])("the modules under %s", (binary) => {
  testWith(binary)("place guests, follow them, and stop a plan that cannot know the nodes", async ({ skip }) => {
    const cluster = await clusterFor({ guests: [{ vmid: 101 }, { vmid: 900, name: "debian", template: true }] });
    const cwd = temporaryTree({ "main.tf": configuration(), "ca.pem": cluster.caPem });
    const env = cleanEnvironment({
      PATH: pathWithTfpx(),
      TFPX_API_TOKEN: cluster.token,
      TF_VAR_endpoint: cluster.endpoint,
    });
    const run = (...args) =>
      execa(binary, [...args, "-no-color"], { cwd, env, extendEnv: false, reject: false, all: true });
    expect((await tfpx(["init", "placement"], { cwd })).status).toBe(0);

    const init = await run("init");
    if (init.failed && !process.env.CI && init.all.includes("hashicorp/external")) {
      process.stderr.write(`Skipping the modules under ${binary}: init cannot find hashicorp/external.\n`);
      skip();
    }
    const apply = await run("apply", "-auto-approve");
    expect(apply.exitCode, init.all + apply.all).toBe(0);
    expect(JSON.parse((await run("output", "-json")).stdout).answers.value).toEqual([
      { web: "alder", new: "birch" },
      900,
    ]);

    cluster.addGuest({ vmid: 102, node: "birch" });
    cluster.setOffline("birch");
    cluster.move(900, "cedar");
    expect((await run("plan", "-detailed-exitcode")).exitCode).toBe(0);

    cluster.setHaState(101, "migrate", "cedar");
    const moving = await run("plan", "-detailed-exitcode");
    expect([moving.exitCode, moving.all]).toEqual([0, expect.stringMatching(/"web"\]\s+is\s+between\s+nodes/)]);
    cluster.setHaState(101, "started");

    writeTree(cwd, {
      "main.tf": `${configuration("depends_on = [terraform_data.first]")}resource "terraform_data" "first" {}\n`,
    });
    const deferred = await run("plan");
    expect(deferred.exitCode).toBe(1);
    expect(deferred.all).toContain("remove_depends_on_and_unknown_inputs_from_this_module");
    expect(deferred.all).not.toContain("must be replaced");
  });
});
