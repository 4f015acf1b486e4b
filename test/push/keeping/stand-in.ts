// `apply --keep-data` without a binary or a provider. Its plans and requests are modelled on those of the real ones,
// which test/providers-live/keeping.test.ts runs.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { keeping } from "../../../src/commands/shared/keeping.ts";
import { parseApplyArguments } from "../../../src/gate/apply/arguments.ts";
import { Project } from "../../../src/project/project.ts";
import { providerOf } from "../../../src/providers/registry.ts";
import { PveClient } from "../../../src/pve/client.ts";
import { upidSchema, waitForTask } from "../../../src/pve/tasks.ts";
import { UserError } from "../../../src/support/errors.ts";
import { parseTarget } from "../../../src/terraform/address.ts";
import { parsePlan } from "../../../src/terraform/plan.ts";
import { estate } from "../../support/estate.ts";
import { BPG_CONTAINER, BPG_VM, stateOf } from "../../support/states.ts";
import { temporaryTree } from "../../support/tree.ts";
import { writeData } from "./data.ts";

const disk = (slot, size, datastore_id = "ceph") => ({ interface: slot, datastore_id, size });

const KINDS = {
  qemu: {
    type: BPG_VM,
    slots: ["scsi1"],
    attributes: { name: "db", disk: [disk("scsi0", 8), disk("scsi1", 32)] },
    parameters: ({ name, disk: disks, protection }) => ({
      name,
      protection,
      boot: `order=${disks.map((each) => each.interface).join(";")}`,
      ...Object.fromEntries(disks.map((each) => [each.interface, `${each.datastore_id}:${each.size}`])),
      net0: "virtio,bridge=vmbr0",
    }),
  },
  lxc: {
    type: BPG_CONTAINER,
    slots: ["mp0"],
    attributes: {
      initialization: [{ hostname: "db" }],
      disk: [{ datastore_id: "ceph", size: 8 }],
      mount_point: [{ volume: "ceph", size: "32G", path: "/data" }],
    },
    parameters: ({ initialization, mount_point: mounts, protection }) => ({
      hostname: initialization[0].hostname,
      protection,
      rootfs: "ceph:8",
      ...Object.fromEntries(
        mounts.map(({ volume, size, path }, index) => [
          `mp${index}`,
          `${volume}:${Number.parseInt(size, 10)},mp=${path}`,
        ]),
      ),
      net0: "name=eth0,bridge=vmbr0",
    }),
  },
};

export { disk };

const DEAD_PID = spawnSync("true").pid;

/** A running guest 101 named db, with data on `slots`. `attributes` go into its state and its block's planned values. */
export async function rebuildable(
  kind = "qemu",
  { attributes = {}, slots = KINDS[kind].slots, cluster: options } = {},
) {
  const { type, parameters } = KINDS[kind];
  const address = `${type}.db`;
  const values = { node_name: "alder", vm_id: 101, ...KINDS[kind].attributes, ...attributes };
  const site = await estate({
    files: { "main.tf": `resource "${type}" "db" {\n  node_name = "alder"\n}\n` },
    guests: {},
    cluster: options,
  });
  const { cluster, cwd, statePath } = site;
  cluster.addVolume("local:vztmpl/debian-12.tar.zst");
  cluster.addGuest({ vmid: 101, type: kind, name: "db", config: parameters(values) });
  const journal = join(cwd, ".tfpx");

  let stored = null;
  function store(entry) {
    stored = entry;
    writeFileSync(statePath, stateOf(entry ? [{ address, ...entry }] : []));
  }
  function entryOf(planned, status) {
    const mac = /(\w\w:){5}\w\w/.exec(cluster.guest(planned.vm_id).config.net0)[0];
    const card =
      kind === "lxc" ? { network_interface: [{ mac_address: mac }] } : { network_device: [{ mac_address: mac }] };
    return { attributes: { ...planned, id: String(planned.vm_id), ...card }, status };
  }
  store(entryOf(values));

  function planOf({ wanted, actions = ["delete", "create"], isReplaced }) {
    const exists = stored && cluster.guest(stored.attributes.vm_id);
    const before = exists ? stored.attributes : undefined;
    const reason = stored?.status ? "replace_because_tainted" : isReplaced && "replace_by_request";
    const resource = { address, mode: "managed", type };
    const change = {
      actions: before ? (reason ? actions : ["no-op"]) : ["create"],
      before,
      after: before && !reason ? before : wanted,
    };
    const gone = { ...resource, change: { actions: ["delete"], before: stored?.attributes } };
    const json = {
      format_version: "1.2",
      planned_values: {},
      resource_changes: [{ ...resource, action_reason: (before && reason) || undefined, change }],
      resource_drift: stored && !exists ? [gone] : [],
    };
    return parsePlan(JSON.stringify(json), "plan");
  }

  /** A VM is created and then started, as by bpg. A container is started by its creation, as by Telmate. */
  async function provide({ changes: [{ actions, before, after }] }, client, hook) {
    async function ask(action, method, { node_name: node, vm_id: vmid }, below, given = {}) {
      const texts = Object.entries(given).flatMap(([key, value]) =>
        value === undefined ? [] : [[key, String(value)]],
      );
      const { without = [], afterwards } =
        (await hook({ action, type: kind, node, vmid, parameters: Object.fromEntries(texts) })) ?? {};
      const sent = Object.fromEntries(texts.filter(([key]) => !without.includes(key)));
      await waitForTask(client, await client[method](["nodes", node, kind, ...below], upidSchema, sent), 1000);
      await afterwards?.();
    }
    if (actions.includes("delete")) {
      if (cluster.guest(before.vm_id).status === "running")
        await ask("stop", "post", before, [before.vm_id, "status", "stop"]);
      await ask("destroy", "delete", before, [before.vm_id], { purge: 1, "destroy-unreferenced-disks": 1 });
    }
    if (!actions.includes("create")) return;
    store(undefined);
    const start = Number(after.started !== false);
    await ask("create", "post", after, [], {
      vmid: after.vm_id,
      ...parameters(after),
      ...(kind === "lxc" && { start }),
    });
    store(entryOf(after, "tainted"));
    if (kind === "qemu" && start) await ask("start", "post", after, [after.vm_id, "status", "start"]);
    store(entryOf(after));
  }

  /** Resolves to the exit status, the review, and all that was said. `change` alters the planned values. */
  async function apply({
    keepData = true,
    allow = [],
    isGated = true,
    change,
    env: more,
    meanwhile,
    interrupted = new AbortController().signal,
    ...how
  } = {}) {
    let output = "";
    const stderr = new Writable({
      write(chunk, _encoding, done) {
        output += chunk;
        done();
      },
    });
    const env = { ...site.env, ...more };
    const kept = keeping({ keepData, allow }, parseApplyArguments([], {}), { stdout: stderr, stderr, env, cwd });
    const project = await Project.open({
      directory: cwd,
      cwd,
      env,
      variables: [],
      stateFile: statePath,
      connection: {},
    });
    try {
      await kept.settle(project);
      const plan = planOf({ wanted: { ...values, ...change }, isReplaced: true, ...how });
      const review = await kept.review(project, plan, { isGated, allowed: allow.map((each) => parseTarget(each)) });
      output += review.diagnostics.map(({ code, message }) => `${code}: ${message}\n`).join("");
      if (review.diagnostics.some(({ severity }) => severity === "problem")) return { status: 2, output, review };
      let hook = () => {};
      const gate = { before: (given) => (hook = isGated ? given : hook) };
      const client = new PveClient(project.connectionFor(providerOf(type)), { env });
      async function run() {
        await meanwhile?.();
        return provide(plan, client, hook).then(
          () => 0,
          (error) => {
            if (!(error instanceof UserError)) throw error;
            output += `provider: ${error.message}\n`;
            return 1;
          },
        );
      }
      const status = await kept.around(project)({ plan, gate, isGated, interrupted, apply: run });
      return { status, output, review };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { status: 1, output: `${output}${error.message}\n` };
    }
  }

  /**
   * An effect for `inject` that is as good as a kill once the request has been carried out: no later request reaches
   * the cluster, and `revive` puts back the journal of that moment, with a process that has ended.
   */
  function killing() {
    const copy = join(temporaryTree(), "journal");
    let mend = null;
    function before() {
      if (existsSync(journal)) cpSync(journal, copy, { recursive: true });
      mend = cluster.inject({ status: 500, reason: "killed" });
    }
    function revive() {
      if (!mend) return;
      mend();
      rmSync(journal, { recursive: true, force: true });
      if (!existsSync(copy)) return;
      cpSync(copy, journal, { recursive: true });
      for (const name of readdirSync(join(journal, "keeping"))) {
        const path = join(journal, "keeping", name);
        writeFileSync(path, readFileSync(path, "utf8").replace(/"pid": \d+/, `"pid": ${DEAD_PID}`));
      }
    }
    return { effect: { before, carriedOut: true, status: 500, reason: "killed" }, revive };
  }

  return {
    ...site,
    address,
    apply,
    killing,
    written: writeData(
      cluster,
      slots.map((slot) => [101, slot]),
    ),
    /** Whether state has the guest that the cluster has, so that a plan would be empty. */
    isInState: () => !!stored && JSON.stringify(stored) === JSON.stringify(entryOf(stored.attributes)),
    /** As after a creation whose end the provider never heard of. */
    forget: () => store(undefined),
    isStored: () => !!stored,
    loseJournal: () => rmSync(journal, { recursive: true }),
    /** An apply without tfpx. */
    async applyPlainly() {
      const config = parameters(values);
      if (cluster.guest(101)) cluster.removeGuest(101);
      cluster.addGuest({ vmid: 101, type: kind, name: "db", config });
      store(entryOf(values));
    },
  };
}
