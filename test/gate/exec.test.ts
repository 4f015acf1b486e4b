import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BPG, requirementsOf } from "../providers-live/support/providers.ts";
import { testWith } from "../support/binaries.ts";
import { BIN, cleanEnvironment, tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";
import { clientOf, clusterWith, range } from "./support.ts";

const node = (script) => [process.execPath, "-e", script];
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

/** tfpx as a process that leads a group of its own, as it does in a shell. */
function start(argv, options = {}) {
  const own = { cwd: temporaryTree(), env: cleanEnvironment(), detached: true, stdio: ["pipe", "pipe", "pipe"] };
  const child = spawn(process.execPath, ["--import", REPORT_MEMORY, BIN, ...argv], { ...own, ...options });
  const ended = once(child, "close").then(([status]) => status);
  onTestFinished(() => child.exitCode === null && process.kill(-child.pid, "SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return { child, ended, nextLine: async () => (await lines.next()).value };
}

/** Keeps a gate open until its input ends, and counts the signals that its child gets. */
async function openGate(cluster) {
  const script = `let signals = 0;
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => signals++);
    console.log(JSON.stringify([process.env.HTTPS_PROXY, process.env.SSL_CERT_FILE]));
    process.stdin.resume().on("end", () => process.exit(signals));`;
  const run = start(["exec", "--endpoint", cluster.endpoint, "--insecure", "--", ...node(script)]);
  const [proxy, bundle] = JSON.parse(await run.nextLine());
  return { ...run, client: clientOf({ proxy, ca: readFileSync(bundle, "utf8"), token: cluster.token }) };
}

test("passes on arguments, input and the exit status, and says that nothing was gated", async () => {
  const script = "process.stdin.pipe(process.stdout); console.log(process.argv.slice(1).join()); process.exitCode = 9";
  const result = await tfpx(["exec", "--", ...node(script), "--", "--help", "-var", "007"], {
    cwd: temporaryTree(),
    stdin: "input",
  });
  expect(result).toMatchObject({
    status: 9,
    stdout: "--help,-var,007\ninput",
    stderr: expect.stringContaining("no request"),
  });
});

test.each([
  [["--", ...node('process.kill(process.pid, "SIGKILL")')], 137, "no request"],
  [["--", "no-such-program"], 1, "no-such-program was not found"],
  [["--"], 1, "no command"],
  [["tofu", "apply"], 1, "tfpx exec -- tofu apply"],
])("exec %j exits %i", async (argv, status, message) => {
  expect(await tfpx(["exec", ...argv], { cwd: temporaryTree() })).toMatchObject({
    status,
    stderr: expect.stringContaining(message),
  });
});

test("finds a unit below that cannot be gated, and has everything run one at a time", async () => {
  const cwd = temporaryTree({
    "root.hcl": `generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = "provider \\"proxmox\\" { endpoint = \\"https://127.0.0.1:8006\\" }"
}`,
    "web/terragrunt.hcl": 'include "root" { path = find_in_parent_folders("root.hcl") }',
    "web/main.tf": requirementsOf(BPG),
  });
  const command = ["sh", "-c", 'echo "$TF_CLI_ARGS_apply|$TF_CLI_ARGS_destroy|$TG_PARALLELISM"'];
  const { stdout, stderr } = await tfpx(["exec", "--", ...command], { cwd, env: { TF_CLI_ARGS_apply: "-no-color" } });
  expect(stdout).toBe("-no-color -parallelism=1|-parallelism=1|1\n");
  expect(stderr).toContain("no proxy for 127.0.0.1");
});

describe("signals", () => {
  test.each([
    ["Ctrl-C at a terminal", "SIGINT", -1, 1],
    ["SIGINT to tfpx alone", "SIGINT", 1, 1],
    ["SIGTERM to the group", "SIGTERM", -1, 1],
    ["SIGTERM to tfpx alone", "SIGTERM", 1, 1],
    ["SIGHUP to tfpx alone", "SIGHUP", 1, 0],
  ])(
    "after %s the gate still serves but begins no guest, and the child is told no more than once",
    async (_name, signal, sign, told) => {
      const { child, ended, client } = await openGate(await clusterWith());
      process.kill(sign * child.pid, signal);
      await sleep(700);
      expect(await client.write("PUT", "/nodes/alder/qemu/9000/config", { cores: 2 })).toBe("OK");
      expect(await client.clone(100)).toMatch(told ? /^409 .* the run was interrupted/ : /^OK/);
      child.stdin.end();
      expect(await ended).toBe(told);
    },
  );

  testWith("tofu")("an interrupted apply saves its state", async () => {
    const slow =
      'resource "terraform_data" "slow" {\n provisioner "local-exec" { command = "touch started; sleep 60" }\n}';
    const cwd = temporaryTree({ "main.tf": slow });
    const { child, ended } = start(["apply", "--binary", "tofu", "--yes"], { cwd });
    await vi.waitFor(() => readFileSync(join(cwd, "started")), 60_000);
    process.kill(-child.pid, "SIGINT");
    expect(await ended).toBe(1);
    expect(readFileSync(join(cwd, "terraform.tfstate"), "utf8")).toContain("tainted");
  });

  testWith("tofu")("Ctrl-C at the question applies nothing", async () => {
    const cwd = temporaryTree({ "main.tf": 'resource "terraform_data" "a" {}' });
    const { child, ended, nextLine } = start(["apply", "--binary", "tofu"], { cwd });
    while (!(await nextLine()).includes("Only 'yes'"));
    process.kill(-child.pid, "SIGINT");
    expect(await ended).toBe(1);
    expect(() => readFileSync(join(cwd, "terraform.tfstate"))).toThrow("ENOENT");
  });
});

test("200 clients and a 1 GiB upload pass through in under 200 MB", async () => {
  const cluster = await clusterWith();
  const { child, ended, nextLine, client } = await openGate(cluster);
  // Each reply waits until all 200 requests are in the gate at once.
  const everyone = vi.waitFor(
    () => expect(cluster.requests.filter(({ path }) => path === "/version")).toHaveLength(200),
    60_000,
  );
  cluster.inject({ path: "/version", before: () => everyone });
  const mebibyte = Buffer.alloc(2 ** 20);
  mebibyte.write('name="content"\r\n\r\niso\r\nfilename="big.iso"');
  const headers = { "content-type": "multipart/form-data", "content-length": 2 ** 30 };
  const upload = await client.open("POST", "/nodes/alder/storage/local/upload", headers);
  const [[uploaded], replies] = await Promise.all([
    once(upload, "response"),
    Promise.all(range(200).map(() => client.send("GET", "/version"))),
    pipeline(Readable.from(range(1024).map(() => mebibyte)), upload),
  ]);
  expect(new Set([uploaded.statusCode, ...replies.map(({ status }) => status)])).toEqual(new Set([200]));
  expect(cluster.requests.find(({ method }) => method === "POST").params.size).toBe(2 ** 30);
  child.stdin.end();
  const megabytes = (Number(await nextLine()) * 1024) / 1e6;
  await ended;
  expect(megabytes).toBeLessThan(200);
});
