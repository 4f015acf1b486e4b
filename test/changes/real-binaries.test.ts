import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { pendingEntry, recoverInterrupted } from "../../src/changes/recover.ts";
import { planUndo } from "../../src/changes/undo.ts";
import { writeChange } from "../../src/changes/write.ts";
import { Binary } from "../../src/terraform/binary.ts";
import { testWith } from "../support/binaries.ts";
import { httpBackend } from "../support/http-backend.ts";
import { cleanEnvironment } from "../support/run.ts";
import { readTree, temporaryTree } from "../support/tree.ts";
import {
  appliedProject,
  at,
  changeOf,
  MAIN,
  move,
  nodeInState,
  PROVIDER,
  refusal,
  run,
  undo,
  WEB,
} from "./fixtures.ts";

async function plannedActions(directory, { env = {}, ...options }) {
  const plan = await new Binary({ directory, env: cleanEnvironment(env), ...options }).plan();
  return [...new Set(plan.changes.flatMap(({ actions }) => actions))];
}

async function expectRoundTrip(directory, options) {
  const before = await at(directory, options).store.read();
  await writeChange(move(directory), at(directory, options));
  expect(await nodeInState(at(directory, options))).toBe("birch");
  expect(await plannedActions(directory, options)).toEqual(["no-op"]);
  await undo(at(directory, options));
  expect(readTree(directory)["main.tf"]).toBe(MAIN);
  expect((await at(directory, options).store.read()).instances).toEqual(before.instances);
}

function expectUntouched(directory) {
  expect(readTree(directory)["main.tf"]).toBe(MAIN);
  expect(existsSync(join(directory, ".tfpx"))).toBe(false);
}

describe.each(["tofu", "terraform"])("%s", (binary) => {
  const test = testWith(binary);

  async function onHttp(options) {
    const backend = await httpBackend(options);
    return { backend, directory: await appliedProject(binary, { "backend.tf": backend.block }) };
  }

  test("writes and undoes on the local backend, keeping big numbers, whatever TF_CLI_ARGS holds", async () => {
    const big =
      'variable "x" { default = 1 }\nresource "terraform_data" "big" { input = 123456789012345678901234567890 }\n';
    const directory = await appliedProject(binary, { "big.tf": big });
    const env = { TF_CLI_ARGS: `-parallelism=2 -var "x=it's" -detailed-exitcode` };
    await expectRoundTrip(directory, { binary, env, variables: [{ kind: "var", value: "x=3" }] });
    expect(readTree(directory)["terraform.tfstate"]).toContain("123456789012345678901234567890");
  });

  test("writes and undoes on the http backend, under its lock", async () => {
    const { backend, directory } = await onHttp();
    backend.requests.length = 0;
    await expectRoundTrip(directory, { binary });
    expect(backend.requests.join(" ")).toMatch(/LOCK( GET)* POST UNLOCK/);
    expect(backend.lock).toBe("");
  });

  test.for(["local", "http"])("creates the state on the %s backend, and undoes that", async (kind) => {
    const backend = kind === "http" ? (await httpBackend()).block : "";
    const directory = temporaryTree({ "main.tf": MAIN, "backend.tf": backend });
    await run(binary, directory, ["init"]);
    expect(await at(directory, { binary }).store.read()).toBeUndefined();
    const held = { value: "alder", type: "string" };
    const instance = { schema_version: 0, attributes: { id: "1", input: held, output: held, triggers_replace: null } };
    const state = [{ kind: "add-instance", address: WEB, provider: PROVIDER, instance }];
    await writeChange(changeOf({ state }), at(directory, { binary }));
    expect(await plannedActions(directory, { binary })).toEqual(["no-op"]);
    await undo(at(directory, { binary }));
    expect(await plannedActions(directory, { binary })).toEqual(["create"]);
  });

  test("keeps to the selected workspace, and does not create a mistyped one", async () => {
    const directory = await appliedProject(binary);
    await run(binary, directory, ["workspace", "new", "lab"]);
    await run(binary, directory, ["apply", "-auto-approve"]);
    await writeChange(move(directory), at(directory, { binary }));
    const inDefault = at(directory, { binary, env: { TF_WORKSPACE: "default" } });
    expect(await nodeInState(inDefault)).toBe("alder");
    expect(await refusal(() => planUndo(inDefault))).toContain('Run undo in workspace "lab"');
    const mistyped = at(directory, { binary, env: { TF_WORKSPACE: "lba" } });
    expect(await refusal(() => mistyped.store.read())).toContain(
      '"lba" does not exist; this backend has default and lab',
    );
    expect(readdirSync(join(directory, "terraform.tfstate.d"))).toEqual(["lab"]);
  });

  test("reports a held lock and changes nothing", async () => {
    const { backend, directory } = await onHttp();
    const { state } = backend;
    backend.lock = JSON.stringify({ ID: "4711", Operation: "OperationTypeApply", Who: "ci" });
    const message = await refusal(() => writeChange(move(directory), at(directory, { binary })));
    expect(message).toMatch(/4711.*Nothing was changed\. Another run holds the state's lock/s);
    expect(backend.state).toBe(state);
    expectUntouched(directory);
  });

  test("respects an apply that holds the local lock, through the binary and with --state", async () => {
    const directory = await appliedProject(binary);
    const state = readTree(directory)["terraform.tfstate"];
    const apply = spawn(binary, ["apply", `-replace=${WEB}`], { cwd: directory, env: cleanEnvironment() });
    try {
      await new Promise((asked) => apply.stdout.on("data", (text) => /Enter a value/.test(text) && asked()));
      for (const options of [{ binary }, { stateFile: "terraform.tfstate" }]) {
        expect(await refusal(() => writeChange(move(directory), at(directory, options)))).toMatch(/Wait for .* to end/);
      }
    } finally {
      apply.stdin.end("no\n");
      await once(apply, "close");
    }
    expect(readTree(directory)["terraform.tfstate"]).toBe(state);
    expectUntouched(directory);
  });

  test("notices a destroy since it read the state, which the backend would not", async () => {
    const { backend, directory } = await onHttp();
    const destination = at(directory, { binary });
    await destination.store.read();
    backend.state = "";
    expect(await refusal(() => writeChange(move(directory), destination))).toContain("written by another run");
    expect(backend.state).toBe("");
    expectUntouched(directory);
  });

  test("loses to a writer just before the push, even with -force in the environment", async () => {
    const { backend, directory } = await onHttp();
    const theirs = backend.state.replace(/("serial": ?)\d+/, "$19").replaceAll("alder", "cedar");
    backend.intercept = (method) => {
      if (method === "LOCK") backend.state = theirs;
    };
    const destination = at(directory, { binary, env: { TF_CLI_ARGS_state_push: "-force" } });
    expect(await refusal(() => writeChange(move(directory), destination))).toContain("Another run wrote the state");
    expect(backend.state).toBe(theirs);
    expectUntouched(directory);
  });

  test("notices that a push was lost on a backend without locks", async () => {
    const { backend, directory } = await onHttp({ locking: false });
    backend.intercept = (method) => (method === "POST" ? 200 : undefined);
    expect(await refusal(() => writeChange(move(directory), at(directory, { binary })))).toContain("overwritten");
    expectUntouched(directory);
  });

  test("keeps a change whose push was stored but reported as failed", async () => {
    const { backend, directory } = await onHttp();
    backend.intercept = (method, body) => {
      if (method === "POST") backend.state = body;
      return method === "POST" ? 400 : undefined;
    };
    expect(await writeChange(move(directory), at(directory, { binary }))).toMatchObject({ number: 1 });
    expect(readTree(directory)["main.tf"]).toContain("birch");
  });

  test("leaves the entry pending when the backend goes away, and settles it once that is back", async () => {
    const { backend, directory } = await onHttp();
    backend.requests.length = 0;
    backend.intercept = () => (backend.requests.includes("UNLOCK") ? 403 : undefined);
    expect(await refusal(() => writeChange(move(directory), at(directory, { binary })))).toContain("is unfinished");
    expect(pendingEntry(directory)).toMatchObject({ summary: "move web" });
    backend.intercept = () => undefined;
    expect(await recoverInterrupted(at(directory, { binary }))).toMatchObject({ outcome: "finished" });
  });

  test("says to run init", async () => {
    const directory = temporaryTree({ "backend.tf": (await httpBackend()).block });
    expect(await refusal(() => at(directory, { binary }).store.read())).toContain(`Run \`${binary} init\``);
  });

  test("does not repeat a line of configuration that an error quotes", async () => {
    const directory = await appliedProject(binary);
    writeFileSync(join(directory, "bad.tf"), 'locals {\n  harmless = "hunter2" oops\n}\n');
    const message = await refusal(() => new Binary({ directory, binary, env: cleanEnvironment() }).plan());
    expect(message).toContain("bad.tf line 2");
    expect(message).not.toContain("hunter2");
  });
});

const ENCRYPTION = `
key_provider "pbkdf2" "key" {
  passphrase = PHRASE
  iterations = 200000
}
method "aes_gcm" "method" {
  keys = key_provider.pbkdf2.key
}
state {
  method   = method.aes_gcm.method
  enforced = true
}
plan {
  method = method.aes_gcm.method
}
`;
const PHRASE = `it's a "long" \\ pass$phrase, é`;

function backupsIn(directory) {
  return readdirSync(join(directory, ".tfpx")).filter((name) => name.includes("backup"));
}

testWith("tofu")("encrypted state stays encrypted, and no plain copy is kept", async () => {
  const block = `variable "phrase" {}\nterraform {\nencryption {${ENCRYPTION.replace("PHRASE", "var.phrase")}}\n}\n`;
  const directory = await appliedProject("tofu", { "encryption.tf": block }, { TF_VAR_phrase: PHRASE });
  await expectRoundTrip(directory, { variables: [{ kind: "var", value: `phrase=${PHRASE}` }] });
  expect(readFileSync(join(directory, "terraform.tfstate"), "utf8")).toContain("encrypted_data");
  expect(backupsIn(directory)).toEqual([]);
  expect(await refusal(() => at(directory).store.read())).toContain("give tfpx the passphrase");
  const asFile = at(directory, { stateFile: "terraform.tfstate" });
  expect(await refusal(() => asFile.store.read())).toContain("Leave out --state");
});

testWith("tofu")("TF_ENCRYPTION, or the caller's word, keeps a remote state from being backed up", async () => {
  const env = { TF_ENCRYPTION: ENCRYPTION.replace("PHRASE", '"a passphrase of some length"') };
  const encrypted = await appliedProject("tofu", { "backend.tf": (await httpBackend()).block }, env);
  await writeChange(move(encrypted), at(encrypted, { binary: "tofu", env }));
  const declared = await appliedProject("tofu");
  await writeChange(move(declared), at(declared, { binary: "tofu", encrypted: true }));
  expect([...backupsIn(encrypted), ...backupsIn(declared)]).toEqual([]);
});

testWith("terragrunt", "tofu")("writes and undoes through Terragrunt, also in a fresh checkout", async () => {
  const files = {
    "terragrunt.hcl": "",
    "backend.tf": (await httpBackend()).block,
    "variables.tf": 'variable "x" { default = 1 }\n',
    "lab.tfvars": "x = 2\n",
  };
  await appliedProject("terragrunt", files);
  const checkout = temporaryTree({ "main.tf": MAIN, ...files });
  await expectRoundTrip(checkout, { variables: [{ kind: "var-file", value: "lab.tfvars" }] });
});
