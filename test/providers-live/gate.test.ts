import { join } from "node:path";
import { execa } from "execa";
import { describe, test } from "vitest";
import { BIN, cleanEnvironment } from "../support/run.ts";
import { batch, gatedEnvironment } from "./support/batches.ts";
import {
  BPG,
  BPG_OLD,
  containerResource,
  liveRoot,
  PROVIDERS,
  TELMATE,
  TELMATE_2,
  TELMATE_RC6,
  vmResource,
} from "./support/index.ts";

/** Any faster, and a busy machine can use up the time for which a storage lock is waited. */
const TIMING = { scale: 0.1 };

async function gatedRoot(context, provider, { guests, files }, cluster = {}) {
  const root = await liveRoot(context, provider, { files, cluster: { ...(guests && { guests }), ...cluster } });
  const apply = (argv = [], env = {}) =>
    root.tfpx(["apply", "-auto-approve", "-no-color", ...argv], {
      env: { ...gatedEnvironment(provider, root.cluster), ...env },
    });
  return { ...root, gatedApply: apply };
}

async function expectClean({ expect }, root, result) {
  expect(result.status, result.output).toBe(0);
  expect(root.cluster.record.failedTasks).toEqual([]);
  expect((await root.plan()).actions).toEqual({});
}

/** Each request that the provider made, in the order of its guests' lives, with the polls left out. */
function requestsOf(cluster) {
  const writes = cluster.requests.filter(({ method }) => method !== "GET");
  const vmidOf = ({ path, params }) => params.newid ?? /\/(?:qemu|lxc)\/(\d+)/.exec(path)?.[1];
  const vmids = [...new Set(writes.map(vmidOf))].filter(Boolean).sort();
  return vmids.map((vmid) =>
    writes.filter((each) => vmidOf(each) === vmid).map(({ method, path, params }) => ({ method, path, params })),
  );
}

describe.concurrent("a batch", () => {
  const cases = [BPG, TELMATE].flatMap((provider) =>
    ["shared", "containers"].map((layout) => [provider.label, layout, provider]),
  );

  test.for([...cases, [BPG.label, "migrated", BPG]])(
    "of %s, %s, is created and destroyed",
    async ([, layout, provider], context) => {
      const shape = batch(provider, { layout, count: 6 });
      const root = await gatedRoot(context, provider, shape, { timing: TIMING });
      const result = await root.gatedApply();
      const created = requestsOf(root.cluster);
      await expectClean(context, root, result);
      context.expect(result.stderr).toMatch(/the gate scheduled \d+ copies/);
      root.cluster.clearRecord();
      const destroyed = await root.gatedApply(["-destroy"]);
      context
        .expect(
          [destroyed.status, root.cluster.record.failedTasks, root.cluster.record.destroyed.length],
          destroyed.output,
        )
        .toEqual([0, [], 6]);
      root.record(`gate-${layout}`, {
        "requests.json": { templates: shape.guests, created, destroyed: requestsOf(root.cluster) },
      });
    },
  );
});

describe.concurrent("VMIDs", () => {
  test.for(PROVIDERS.map((provider) => [provider.label, provider]))(
    "are handed to %s beside explicit ones",
    async ([, provider], context) => {
      const block = provider.name === "telmate" ? 'provider "proxmox" {\n  pm_parallel = 8\n}\n' : "";
      const resource = vmResource(provider, {
        name: '"vm-${count.index}"',
        vmid: "[null, 101, null, null, 105, null][count.index]",
        extra: "count = 6",
      });
      const root = await gatedRoot(context, provider, { files: { "main.tf": block + resource } }, { timing: TIMING });
      root.cluster.addGuest({ vmid: 102, name: "bystander" });
      await expectClean(context, root, await root.gatedApply());
      context.expect(root.cluster.guests()).toHaveLength(9);
    },
  );
});

describe.concurrent("interception", () => {
  test.for([BPG_OLD, BPG, TELMATE_2, TELMATE].map((provider) => [provider.label, provider]))(
    "of %s works with a password, verified TLS, NO_PROXY, a dead endpoint and a saved plan",
    async ([, provider], context) => {
      const root = await gatedRoot(context, provider, {
        files: { "main.tf": vmResource(provider, { node: '"birch"' }) },
      });
      const { cluster } = root;
      root.write({ "authorities/pve.pem": cluster.caPem });
      await root.run("plan", "-out=saved");
      cluster.setOffline("cedar");
      const result = await root.gatedApply(
        ["--endpoint", cluster.endpointOf("cedar"), "--endpoint", cluster.endpointOf("birch"), "saved"],
        {
          SSL_CERT_DIR: join(root.directory, "authorities"),
          no_proxy: "pve.localhost",
          ...(provider.name === "bpg"
            ? {
                PROXMOX_VE_INSECURE: "false",
                PROXMOX_VE_API_TOKEN: undefined,
                PROXMOX_VE_USERNAME: cluster.username,
                PROXMOX_VE_PASSWORD: cluster.password,
              }
            : {
                PM_TLS_INSECURE: "false",
                PM_API_TOKEN_ID: undefined,
                PM_API_TOKEN_SECRET: undefined,
                PM_USER: cluster.username,
                PM_PASS: cluster.password,
              }),
        },
      );
      cluster.setOnline("cedar");
      await expectClean(context, root, result);
      context.expect(result.stderr).toContain("the gate scheduled 1 copy");
      context.expect(result.output).not.toContain(cluster.password);
    },
  );

  test("bpg on a loopback address falls back to one guest at a time", async (context) => {
    const root = await gatedRoot(context, BPG, batch(BPG, { layout: "containers", count: 3 }), { timing: TIMING });
    const result = await root.tfpx(["apply", "-auto-approve"]);
    await expectClean(context, root, result);
    context.expect(result.stderr).toMatch(/-parallelism=1: bpg\/proxmox uses no proxy for 127.0.0.1/);
  });

  test("says when pm_parallel sets the pace", async (context) => {
    const files = {
      "main.tf": vmResource(TELMATE_RC6, {
        name: '"vm-${count.index}"',
        vmid: "100 + count.index",
        extra: "count = 2",
      }),
    };
    const root = await gatedRoot(context, TELMATE_RC6, { files });
    context.expect((await root.gatedApply()).stderr).toContain("pm_parallel is 1 by default");
  });
});

test("exec puts the units of a Terragrunt run in one queue, with VMIDs of their own", async (context) => {
  const { guests, files } = batch(BPG, { layout: "containers", count: 3, vmidOf: () => null });
  const root = await liveRoot(context, BPG, { cluster: { guests, timing: TIMING } });
  for (const unit of ["web", "db"]) {
    root.write({ [`${unit}/main.tf`]: files["main.tf"] + root.read("versions.tf"), [`${unit}/terragrunt.hcl`]: "" });
  }
  const command = ["terragrunt", "run", "--all", "--non-interactive", "apply"];
  const { status, output } = await root.tfpx(["exec", "--", ...command], { env: gatedEnvironment(BPG, root.cluster) });
  context.expect([status, root.cluster.guests().length], output).toEqual([0, 7]);
  context.expect(output).toContain("the gate scheduled 6 copies");
  context.expect(output).not.toContain("repeat");
});

describe.concurrent("cures", () => {
  test.for(["tofu", "terraform"])(
    "--sync follows moved guests before the guard looks, with %s",
    async (binary, context) => {
      const root = await liveRoot(context, BPG, {
        binary,
        files: { "main.tf": vmResource(BPG) + containerResource(BPG) },
      });
      const apply = (...argv) => root.tfpx(["apply", "--yes", ...argv], { env: gatedEnvironment(BPG, root.cluster) });
      context.expect((await apply()).status).toBe(0);
      for (const vmid of [101, 201]) root.cluster.move(vmid, "birch");
      const refused = await apply();
      context.expect(refused.status).toBe(2);
      await expectClean(context, root, await apply("--sync"));
      context.expect(root.cluster.record.destroyed).toEqual([]);
    },
  );

  test("Telmate 2.9 starts a VM with warnings once", async (context) => {
    const resource = vmResource(TELMATE_2)
      .replace("virtio-scsi-single", "virtio-scsi-pci")
      .replace('size    = "8G"', 'size    = "8G"\n    iothread = 1');
    const root = await gatedRoot(context, TELMATE_2, { files: { "main.tf": resource } });
    const result = await root.gatedApply();
    await expectClean(context, root, result);
    context.expect(root.cluster.requests.filter(({ path }) => path.endsWith("/status/start"))).toHaveLength(1);
    context.expect(result.stderr).toContain("ended with warnings");
  });

  test.for([BPG, TELMATE].map((provider) => [provider.label, provider]))(
    "%s does not notice a repeated clone",
    async ([, provider], context) => {
      const root = await gatedRoot(
        context,
        provider,
        { files: { "main.tf": vmResource(provider) } },
        { timing: TIMING },
      );
      const release = await root.cluster.holdStorageLock("ceph", "alder");
      root.cluster.inject({ path: /clone$/, when: () => root.cluster.record.failedTasks.length > 0, before: release });
      const result = await root.gatedApply();
      context.expect([result.status, root.cluster.record.failedTasks.length]).toEqual([0, 1]);
      context.expect((await root.plan()).actions).toEqual({});
    },
  );
});

describe.concurrent("a hard moment", () => {
  test("config writes get the lock between clones that do nothing but allocate", async (context) => {
    const { guests, files } = batch(BPG, { layout: "shared", count: 6 });
    const { ide2: _cloudInit, ...config } = guests[0].config;
    const cloudInit = '  initialization {\n    datastore_id = "ceph"\n  }\n  agent {';
    // With fewer disks, a write that nobody schedules gets the lock in time, between one clone and the next.
    const disks = { scsi2: "ceph:1", scsi3: "ceph:1", scsi4: "ceph:1" };
    const shape = {
      guests: [{ ...guests[0], config: { ...config, ...disks } }],
      files: { "main.tf": files["main.tf"].replace("  agent {", cloudInit) },
    };
    const timing = { scale: 0.25, lockHold: 4, lockHoldPerCopy: 0, copyPerGib: 0, agentDelay: 0 };
    const root = await gatedRoot(context, BPG, shape, { timing });
    const result = await root.gatedApply();
    context.expect([result.status, root.cluster.record.failedTasks], result.output).toEqual([0, []]);
    context.expect(root.cluster.requests.filter(({ params }) => /cloudinit/.test(params.ide2))).toHaveLength(6);
    context.expect(Object.values((await root.plan()).actions).join()).not.toMatch(/create|replace/);
  });

  test.for([BPG_OLD, TELMATE].map((provider) => [provider.label, provider]))(
    "%s migrates an HA guest",
    async ([, provider], context) => {
      const extra = provider.name === "bpg" ? "migrate = true" : 'hastate = "started"';
      const files = { "main.tf": vmResource(provider, { extra }) };
      const root = await gatedRoot(context, provider, { files }, { haRoundMs: 4_000 });
      await root.apply();
      if (provider.name === "bpg") root.cluster.setHaState(101, "started");
      root.edit("main.tf", /((?:node_name|target_node) *= )"alder"/, '$1"birch"');
      await expectClean(context, root, await root.gatedApply());
      context.expect(root.cluster.guest(101).node).toBe("birch");
      context.expect(root.cluster.tasks().map(({ type }) => type)).toContain("hamigrate");
    },
  );

  /** Sends one SIGINT, as a terminal does, while the first of four clones runs. */
  async function interrupted(context, provider, layout) {
    const timing = { copyPerGib: 1, lockHold: 0, lockHoldPerCopy: 0, start: 0, agentDelay: 0 };
    const root = await gatedRoot(context, provider, batch(provider, { layout, count: 4 }), { timing });
    const env = cleanEnvironment({ ...root.env, ...gatedEnvironment(provider, root.cluster) });
    const options = { cwd: root.directory, env, extendEnv: false, stdin: "ignore", reject: false, detached: true };
    const child = execa(process.execPath, [BIN, "apply", "-auto-approve", "-no-color"], options);
    const queued = new Promise((resolve) => child.stderr.on("data", (text) => /3 queued/.test(text) && resolve()));
    await Promise.race([queued, child]);
    process.kill(-child.pid, "SIGINT");
    const { exitCode, stderr } = await child;
    await Promise.all(root.cluster.tasks().map(({ ended }) => ended));
    context.expect([exitCode, root.cluster.guests().length], stderr).toEqual([1, 2]);
    return { root, stderr };
  }

  test("one Ctrl-C keeps the queued clones from starting, and bpg finishes the VM that it has begun", async (context) => {
    const { root, stderr } = await interrupted(context, BPG, "shared");
    context.expect(stderr.match(/^tfpx: copying \d+ was not begun/gm)).toHaveLength(3);
    context.expect(stderr).not.toContain("outside state");
    context.expect(Object.values((await root.plan()).actions), stderr).toEqual(["create", "create", "create"]);
  });

  test.for([
    [TELMATE.label, "shared", TELMATE],
    [BPG_OLD.label, "shared", BPG_OLD],
    [BPG.label, "containers", BPG],
  ])("one Ctrl-C makes %s, %s, leave its clone, which is named and attached", async ([, layout, provider], context) => {
    const { root, stderr } = await interrupted(context, provider, layout);
    const cures = [...stderr.matchAll(/outside state.*`tfpx (import --vmid (\d+) --to) ADDRESS`/g)];
    context.expect(cures, stderr).toHaveLength(1);
    const [[, words, vmid]] = cures;
    const type = /resource "(\w+)"/.exec(root.read("main.tf"))[1];
    const attached = await root.tfpx([...words.split(" "), `${type}.guest[${vmid - 200}]`]);
    context.expect(attached.status, attached.output).toBe(0);
    const result = await root.gatedApply();
    context.expect([result.status, root.cluster.guests().length], attached.output + result.output).toEqual([0, 5]);
    context.expect(root.cluster.record.destroyed).toEqual([]);
    context.expect(result.output).not.toContain("changed on the cluster");
  });

  test.for([
    ["local", true],
    ["shared", false],
  ])("twelve clones on %s storage all begin at once: %s", async ([layout, isWider], context) => {
    const root = await gatedRoot(context, TELMATE, batch(TELMATE, { layout, count: 12 }));
    const result = await root.gatedApply();
    context.expect([result.status, result.stderr.includes("-parallelism=12")], result.output).toEqual([0, isWider]);
  });
});
