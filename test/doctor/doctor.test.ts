import { expect, test } from "vitest";
import { requiring, vm } from "../checks/support.ts";
import { AUDITOR } from "../simulator/index.ts";
import { testWith } from "../support/binaries.ts";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";

const LOCK = 'provider "registry.opentofu.org/bpg/proxmox" {\n  version = "0.111.1"\n}\n';

async function open(options = {}) {
  const files = {
    "main.tf": requiring("bpg", ">= 0.57") + vm("a", 'node_name = "alder"'),
    ".terraform.lock.hcl": LOCK,
  };
  const site = await estate({ files, guests: { [`${BPG_VM}.a`]: "alder" }, ...options });
  /** The status, and each check's lines as one text. */
  async function doctor(env = {}, ...args) {
    const { status, checks } = await site.json(["doctor", ...args], { env });
    const lines = {};
    for (const { check, verdict, detail, nextStep } of checks)
      lines[check] = `${lines[check] ?? ""}${verdict}: ${detail}\n${nextStep ?? ""}\n`;
    return { status, ...lines };
  }
  return { ...site, doctor };
}

const has = (text) => expect.stringContaining(text);

testWith("tofu")("a sound set-up shows where each setting came from, and no secret", async () => {
  const { doctor, run, cluster } = await open();
  expect(await doctor()).toMatchObject({
    status: 0,
    binary: has("ok: OpenTofu v"),
    provider: has("bpg/proxmox 0.111.1 (from the lock file)"),
    state: has("1 guest"),
    gate: has("ok: apply can be gated"),
    endpoint: has(`${cluster.endpoint} (from TFPX_ENDPOINT)`),
    credentials: has("root@pam!tfpx (from TFPX_API_TOKEN)"),
    tls: has(`TFPX_FINGERPRINT=${cluster.fingerprintOf("cedar")}`),
    quorum: has("3 of 3 nodes"),
    privileges: expect.not.stringContaining("lacks"),
  });
  expect((await run(["doctor"])).output).not.toContain(cluster.token.split("=")[1]);
});

test("an untrusted endpoint is sent nothing, and its fingerprint cures that", async () => {
  const { doctor, cluster } = await open();
  const fingerprint = cluster.fingerprintOf("cedar");
  expect(await doctor({ TFPX_INSECURE: "" })).toMatchObject({ status: 2, tls: has(fingerprint) });
  expect(cluster.requests).toEqual([]);
  expect(await doctor({ TFPX_INSECURE: "", TFPX_FINGERPRINT: fingerprint })).toMatchObject({
    status: 0,
    tls: has("by its pin (TFPX_FINGERPRINT)"),
  });
});

test("lacking privileges come with the lines that grant them", async () => {
  const { doctor, cluster } = await open();
  const auditor = await doctor({ TFPX_API_TOKEN: cluster.addToken({ name: "read", privileges: AUDITOR }) });
  expect(auditor).toMatchObject({
    status: 0,
    privileges: has("pveum role add TfpxDiskPush --privs VM.Config.Disk,Datastore.AllocateSpace"),
  });
  const { status, privileges } = await doctor({ TFPX_API_TOKEN: cluster.addToken({ name: "none", privileges: [] }) });
  expect([status, privileges]).toEqual([
    2,
    has("lacks Sys.Audit on /, VM.Audit on /vms and Datastore.Audit on /storage"),
  ]);
  expect(privileges).toContain("pveum acl modify / --roles PVEAuditor --tokens 'root@pam!none'\n");
});

test("a wrong token and a lost quorum are problems; one dead endpoint of two is a warning", async () => {
  const { doctor, cluster } = await open();
  expect(await doctor({ TFPX_API_TOKEN: "a@pve!b=wrong" })).toMatchObject({ status: 2, login: has("401") });
  cluster.setOffline("birch");
  const both = { TFPX_ENDPOINT: `${cluster.endpointOf("birch")},${cluster.endpoint}` };
  expect(await doctor(both)).toMatchObject({ status: 0, tls: has("warning: cannot reach"), quorum: has("birch down") });
  cluster.setQuorum(false);
  expect(await doctor()).toMatchObject({ status: 2, quorum: has("problem") });
});

test("each provider block is a connection, and one that the gate cannot take says why", async () => {
  const { json, cluster, top } = await open();
  const provider = (more) => `provider "proxmox" {\n  insecure = true\n${more}\n}\n`;
  writeTree(top, { "providers.tf": provider(`endpoint = "${cluster.endpoint}"`) + provider('alias = "far"') });
  const { status, checks } = await json(["doctor"], { env: { TFPX_ENDPOINT: "" } });
  expect(status).toBe(2);
  expect(checks).toContainEqual(
    expect.objectContaining({ check: "endpoint", detail: has("from endpoint at providers.tf:1") }),
  );
  expect(checks).toContainEqual(
    expect.objectContaining({ section: "Connection of provider.proxmox.far", verdict: "problem" }),
  );
  expect(checks).toContainEqual(expect.objectContaining({ check: "gate", detail: has("uses no proxy for 127.0.0.1") }));
});

test("a missing binary, a broken configuration or none at all hides no other check", async () => {
  const { env } = await open();
  for (const files of [{}, { "main.tf": "locals {" }, { "main.tf": vm("a", "") + vm("a", "") }]) {
    const { status, stdout } = await tfpx(["doctor", "--binary", "absent"], { cwd: temporaryTree(files), env });
    expect([status, stdout]).toEqual([
      2,
      expect.stringMatching(/absent cannot be started.*configuration.*has quorum/s),
    ]);
  }
});
