// The steps against the real binaries. A `terraform_data` named guest… stands for a running guest.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { execa } from "execa";
import { expect } from "vitest";
import { readsOf } from "../../../src/checks/plan/reads.ts";
import { applyBehindGate } from "../../../src/gate/apply/apply.ts";
import { parseApplyArguments, repeated } from "../../../src/gate/apply/arguments.ts";
import { watchEdits } from "../../../src/gate/rolling/edits.ts";
import { RollingRecord, recordPathOf } from "../../../src/gate/rolling/record.ts";
import { Roll } from "../../../src/gate/rolling/roll.ts";
import { changedAddresses, scheduleOf } from "../../../src/gate/rolling/schedule.ts";
import { parseCopies } from "../../../src/gate/scheduling/copies.ts";
import { Project } from "../../../src/project/project.ts";
import { testWith } from "../../support/binaries.ts";
import { cleanEnvironment } from "../../support/run.ts";
import { temporaryTree } from "../../support/tree.ts";

const logged = (name, body, label = name) => `resource "terraform_data" "${name}" {
  ${body}
  provisioner "local-exec" { command = "echo ${label} >> \${var.log}" }
}
`;
const VARIABLES = 'variable "log" {}\nvariable "image" { default = "old" }\n';
const GUESTS = VARIABLES + logged("guest", "count = 2\n  triggers_replace = var.image", "guest${count.index}");

async function root(files, binary = "tofu") {
  const directory = temporaryTree(files);
  const log = join(directory, "log");
  const env = cleanEnvironment({ TF_VAR_log: log });
  const run = (...argv) => execa(binary, argv, { cwd: directory, env, extendEnv: false });
  if (Object.keys(files).some((path) => path.includes("/"))) await run("init");
  await run("apply", "-auto-approve");
  const events = () => {
    const lines = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
    rmSync(log, { force: true });
    return lines;
  };
  events();

  async function roll({ argv = ["-var=image=new"], check = "true", down = [], review = {} } = {}) {
    const project = await Project.open({ directory, cwd: directory, env, variables: [], binary, connection: {} });
    const record = new RollingRecord(recordPathOf(project), project.state);
    const { options } = parseApplyArguments(["-auto-approve", ...argv], {});
    const [stdout, stderr] = [new PassThrough().resume(), new PassThrough().resume()];
    const outcomes = [];
    async function inSteps(steps) {
      const { plan } = steps.approved;
      const guests = changedAddresses(plan).filter((address) => address.includes(".guest"));
      const outlook = {
        plan,
        passages: new Map(guests.map((each) => [each, "returns"])),
        reads: readsOf(project, plan),
      };
      const outcome = await new Roll({
        steps,
        outlook,
        schedule: scheduleOf(outlook, 1, record.unchecked),
        limit: 1,
        health: {
          command: `echo check >> log; ${check}`,
          timeoutSeconds: check === "false" || down.length > 0 ? 2 : 60,
          cwd: directory,
          env,
        },
        record,
        editedFile: watchEdits(project),
        requested: [],
        look: async (addresses) =>
          addresses.map((each) => (down.includes(each) ? { why: "it is stopped" } : { vmid: 100, node: "alder" })),
        review: async () => ({ problems: [], interrupted: [], isWorse: false, ...review }),
        reload: async () => {},
        say: () => {},
      }).run();
      outcomes.push(outcome);
      return outcome.status;
    }
    const given = { options: [...options, ...repeated("replace", record.owed)] };
    const io = { stdin: new PassThrough(), stdout, stderr, env, cwd: directory };
    await applyBehindGate({ project, given, copies: parseCopies([]), io, say() {}, guard: async () => true, inSteps });
    const [{ status, diagnostics }] = outcomes;
    return { status, said: diagnostics.map(({ code, message }) => `${code}: ${message}`).join("\n"), events: events() };
  }
  return { directory, roll };
}

for (const binary of ["tofu", "terraform"]) {
  testWith(binary)(
    `${binary}: followers go with their guest, and what differs in every plan is applied once`,
    async () => {
      const { roll } = await root(
        {
          "main.tf": `${VARIABLES}
${logged("always", "triggers_replace = timestamp()")}
module "node" {
  source     = "./node"
  for_each   = toset(["a", "b"])
  name       = each.key
  image      = var.image
  log        = var.log
  depends_on = [terraform_data.always]
}
${logged("inventory", "triggers_replace = [for each in module.node : each.id]")}`,
          "node/main.tf": `${VARIABLES}variable "name" {}
${logged("guest", "triggers_replace = var.image", "guest-${var.name}")}
${logged("join", "lifecycle { replace_triggered_by = [terraform_data.guest.id] }", "join-${var.name}")}
output "id" { value = terraform_data.guest.id }
`,
        },
        binary,
      );
      const { status, said, events } = await roll();
      expect([status, said]).toEqual([0, expect.stringMatching(/not empty: terraform_data.always would be replaced$/)]);
      expect(events.slice(0, 5)).toEqual(["always", "guest-a", "join-a", "check", "guest-b"]);
      expect([events.slice(5, -1).sort(), events.at(-1)]).toEqual([["inventory", "join-b"], "check"]);
    },
  );
}

testWith("terragrunt", "tofu")(
  "a Terragrunt unit goes on after a failed check, although its trigger is used up",
  async () => {
    const trigger = "count = 2\n  lifecycle { replace_triggered_by = [terraform_data.image] }";
    const main = `${VARIABLES}resource "terraform_data" "image" { input = var.image }
${logged("guest", trigger, "guest${count.index}")}`;
    const { roll, directory } = await root({ "main.tf": main, "terragrunt.hcl": "" }, "terragrunt");
    const failed = await roll({ check: "false" });
    expect([failed.status, new Set(failed.events)]).toEqual([2, new Set(["guest0", "check"])]);
    expect(await roll()).toEqual({ status: 0, said: "", events: ["check", "guest1", "check"] });
    expect(existsSync(join(directory, ".tfpx"))).toBe(false);
  },
);

testWith("tofu")("a value or a provisioner that changes during the run is not applied", async () => {
  const { roll, directory } = await root({ "main.tf": GUESTS });
  writeFileSync(join(directory, "a.auto.tfvars"), 'image = "new"');
  expect(await roll({ argv: [], check: `echo 'image = "newer"' > a.auto.tfvars` })).toEqual({
    status: 2,
    said: expect.stringMatching(/^plan-changed: .*guest\[1\] would be replaced with another value of triggers_replace/),
    events: ["guest0", "check"],
  });
  writeFileSync(join(directory, "edited"), GUESTS.replace("echo ", "echo edited "));
  expect(await roll({ argv: [], check: "cp edited main.tf" })).toEqual({
    status: 2,
    said: expect.stringContaining("main.tf has been edited"),
    events: ["guest0", "check"],
  });
});

testWith("tofu")("no guest goes down beside one that has failed by itself, or against a second look", async () => {
  const { roll } = await root({ "main.tf": GUESTS });
  expect(await roll({ down: ["terraform_data.guest[1]"] })).toMatchObject({
    status: 2,
    said: expect.stringMatching(/^guest-down/),
    events: [],
  });
  expect(await roll({ review: { interrupted: ["other"] } })).toMatchObject({
    said: expect.stringContaining("also take down other"),
    events: [],
  });
});

testWith("tofu")("the last step keeps to the user's -target", async () => {
  const other = logged("other", "triggers_replace = var.image");
  const { roll } = await root({ "main.tf": GUESTS + other });
  expect(await roll({ argv: ["-var=image=new", "-target=terraform_data.guest"] })).toEqual({
    status: 0,
    said: "",
    events: ["guest0", "check", "guest1", "check"],
  });
});
