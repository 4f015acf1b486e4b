// The single file, far from the checkout, with a PATH that has no Node.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { clientOf, clusterWith } from "./gate/support.ts";
import { testWith } from "./support/binaries.ts";
import { estate } from "./support/estate.ts";
import { buildExecutable } from "./support/executable.ts";
import { cleanEnvironment, tfpx } from "./support/run.ts";
import { readTree, temporaryTree, writeTree } from "./support/tree.ts";

const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const PROGRAMS = ["sh", "bash", "cat", "rm", "git", "tofu"];
const COMMIT = "git add -A && git -c user.name=a -c user.email=a@invalid commit -qm change";

const home = mkdtempSync(join(tmpdir(), "tfpx-binary-"));
const bin = join(home, "with a space");
let executable = "";

beforeAll(async () => {
  executable = await buildExecutable(bin);
  for (const name of PROGRAMS) {
    const found = process.env.PATH.split(delimiter).find((directory) => existsSync(join(directory, name)));
    if (found) symlinkSync(join(found, name), join(bin, name));
  }
});
afterAll(() => rmSync(home, { recursive: true }));

const optionsFor = (cwd, env) => ({ cwd, env: cleanEnvironment({ ...env, PATH: bin }), extendEnv: false, all: true });

/** Gives a function that runs a line of `sh`, expects its status, and gives all that it printed. */
const shellIn =
  (cwd, env) =>
  async (line, status = 0) => {
    const { exitCode, all } = await execa("sh", ["-ec", line], { ...optionsFor(cwd, env), reject: false });
    expect(exitCode, all).toBe(status);
    return all;
  };

/** Two containers of one block, of which the second has moved. Following it takes a pin, and so both parsers. */
async function moved() {
  const files = { "main.tf": 'resource "proxmox_lxc" "ct" {\n  count       = 2\n  target_node = "alder"\n}\n' };
  const site = await estate({ files, guests: { "proxmox_lxc.ct[0]": "alder", "proxmox_lxc.ct[1]": "alder" } });
  site.cluster.move(101, "birch");
  return { ...site, sh: shellIn(site.cwd, { ...site.env, STATE: site.statePath }) };
}

test("only one module knows where tfpx is installed", () => {
  const knowing = Object.entries(readTree(join(CHECKOUT, "src"))).filter(([, text]) =>
    /import\.meta|execPath/.test(text),
  );
  // The other resolves packages, for a run from the source.
  expect(knowing.map(([path]) => path)).toEqual(["hcl/assets.ts", "support/installation.ts"]);
});

test("there is no node, and Node's own flags are not taken", async () => {
  const sh = shellIn(home);
  expect(await sh("command -v node || echo none")).toBe("none");
  expect(await sh("tfpx --version")).toBe(JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8")).version);
  expect(await sh("tfpx status --inspect", 1)).toContain("Unknown argument: inspect");
});

test("the demo follows a failover", async () => {
  const script = [join(CHECKOUT, "node_modules/.bin/jiti"), "test/demo/run.ts"];
  // It notes each run, to show that the demo has not used the checkout's tfpx.
  const [noting, log] = [join(temporaryTree(), "tfpx"), join(home, "runs")];
  writeFileSync(noting, `#!/bin/sh\necho "$1" >> '${log}'\nexec '${executable}' "$@"\n`, { mode: 0o755 });
  const { stdout } = await execa(process.execPath, script, optionsFor(CHECKOUT, { TEST_TFPX: noting }));
  expect(stdout).toMatch(/destroy and recreate.*alder -> birch.*birch +birch +birch +keep its node/s);
  expect(readFileSync(log, "utf8")).toMatch(/status\n.*sync-nodes\n.*status\n/s);
});

test("it writes a pin, and undoes it", async () => {
  const { sh, files } = await moved();
  const before = files();
  await sh('tfpx sync-nodes --state "$STATE"');
  expect(files()["tfpx_pins.tf"]).toContain('"proxmox_lxc.ct[1]" = "birch"');
  await sh('tfpx undo --state "$STATE"');
  expect(files()).toEqual(before);
});

test("check starts the same file again, under any name and off PATH", async () => {
  const { sh, cwd } = await moved();
  symlinkSync(executable, join(cwd, "renamed"));
  expect(await sh('PATH=/nowhere ./renamed check --state "$STATE" --timeout 60', 2)).toContain("node-drift");
});

testWith("git")("as a Git hook it stops a commit, and lets the next one pass", async () => {
  const { sh, top } = await moved();
  await sh("git init -q");
  mkdirSync(join(top, ".git/hooks"), { recursive: true });
  const hook =
    '#!/bin/sh -e\nfor words in "hook sync-nodes" check; do tfpx $words --state "$STATE" --timeout 60 main.tf; done\n';
  writeFileSync(join(top, ".git/hooks/pre-commit"), hook, { mode: 0o755 });
  expect(await sh(COMMIT, 1)).toContain("alder -> birch");
  expect(await sh(COMMIT)).toContain("No findings");
});

test.each(["placement", "pre-commit", "github", "gitlab"])("init %s writes what the package writes", async (name) => {
  const [own, expected] = [temporaryTree(), temporaryTree()];
  await shellIn(own)(`tfpx init ${name}`);
  await tfpx(["init", name], { cwd: expected });
  expect(readTree(own)).not.toEqual({});
  expect(readTree(own)).toEqual(readTree(expected));
});

testWith("tofu")("apply runs a plan that calls the external programs", async ({ skip }) => {
  const cluster = await clusterWith({
    guests: [
      { vmid: 101, node: "birch" },
      { vmid: 900, name: "debian", template: true },
    ],
  });
  const cwd = temporaryTree();
  const sh = shellIn(cwd, { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: cluster.token, TFPX_INSECURE: "1" });
  expect(JSON.parse(await sh("echo {} | tfpx external nodes"))).toMatchObject({ count: "3" });
  await sh("tfpx init placement");
  writeTree(cwd, {
    "main.tf": `module "place" {
  source = "./modules/tfpx-place"
  guests = { web = { vmid = 101 } }
}

module "template" {
  source = "./modules/tfpx-locate"
  name   = "debian"
}

output "answers" {
  value = "\${module.place.nodes.web} \${module.template.vmid}"
}
`,
  });
  const init = await execa("tofu", ["init"], { ...optionsFor(cwd), reject: false });
  if (init.failed && !process.env.CI) skip("init cannot find hashicorp/external");
  await sh("tfpx apply --yes");
  expect(await sh("tofu output -raw answers")).toBe("birch 900");
});

test("parallel clones go through the gate", async () => {
  const cluster = await clusterWith();
  const script = 'echo "$HTTPS_PROXY"; echo "$SSL_CERT_FILE"; cat';
  const words = ["exec", "--endpoint", cluster.endpoint, "--insecure", "--", "sh", "-c", script];
  const gate = execa(executable, words, optionsFor(temporaryTree()));
  onTestFinished(() => gate.stdin.end());
  const lines = createInterface({ input: gate.stdout })[Symbol.asyncIterator]();
  const [proxy, bundle] = [(await lines.next()).value, (await lines.next()).value];
  const { clone } = clientOf({ proxy, ca: readFileSync(bundle, "utf8"), token: cluster.token });
  expect(await Promise.all([201, 202, 203].map((vmid) => clone(vmid)))).toEqual(["OK", "OK", "OK"]);
  gate.stdin.end();
  expect((await gate).exitCode).toBe(0);
});

// To write these, it loads every command.
testWith("bash")("its completions and its explanations are the package's", async () => {
  const sh = shellIn(home);
  for (const line of ["completion fish", "explain node-drift"])
    expect(`${await sh(`tfpx ${line}`)}\n`).toBe((await tfpx(line.split(" "), { cwd: home })).stdout);
  const typed =
    'eval "$(tfpx completion bash)"; COMP_WORDS=(tfpx explain node-dr); COMP_CWORD=2; _tfpx; echo $COMPREPLY';
  expect(await sh(`bash -c '${typed}'`)).toBe("node-drift");
});

test("it holds the licences of the package, and Node's", async () => {
  const { stdout } = await tfpx(["licenses"], { cwd: home });
  const printed = await shellIn(home)("tfpx licenses");
  expect(printed.startsWith(stdout.trimEnd())).toBe(true);
  expect(printed).toContain(`# Node.js ${process.versions.node}\n\nNode.js is licensed for use as follows`);
});
