import { describe, expect, test } from "vitest";
import { carryOut } from "../cures/carry-out.ts";
import { delayNextPush } from "../during/support.ts";
import { yesAfter } from "../push/support.ts";
import { httpBackend } from "../support/http-backend.ts";
import { gatedEnvironment } from "./support/batches.ts";
import { BPG, liveRoot, TELMATE, vmAddress, vmResource } from "./support/index.ts";

const VERIFY = ["sync-nodes", "--verify"];
const twoVms = (provider) => vmResource(provider) + vmResource(provider, { label: "other", vmid: 102 });

async function applied(context, provider, extra = "") {
  const root = await liveRoot(context, provider, { files: { "main.tf": twoVms(provider) + extra } });
  await root.apply("-parallelism=1");
  async function json(argv) {
    const { status, stdout, stderr } = await root.tfpx([...argv, "--json"]);
    return { status, stderr, ...JSON.parse(stdout) };
  }
  const isWritten = (node) => root.read("main.tf").includes(`"${node}"`);
  /** At the first request after that node was written, which is the provider's in the second plan. */
  const onceWritten = (node, before) => root.cluster.inject({ when: () => isWritten(node), times: 1, before });
  const plansNothing = async () => expect((await root.plan()).actions).toEqual({});
  return { ...root, json, isWritten, onceWritten, plansNothing };
}

describe.for([BPG, TELMATE])("$label", (provider) => {
  test("R1, R2: --verify keeps a right fix, and an import, when others act between its plans", async (context) => {
    // With locking, an import that writes state could not finish during a plan.
    const root = await applied(context, provider, (await httpBackend({ locking: false })).block);
    const { cluster } = root;
    cluster.addGuest({ vmid: 300, name: "stranger" });
    cluster.move(101, "birch");
    let imported = {};
    root.onceWritten("birch", async () => {
      cluster.move(102, "cedar");
      imported = await root.tfpx(["import", "--vmid", "300"]);
    });
    const moved = await root.json(VERIFY);
    expect(imported.status, imported.output).toBe(0);
    expect(moved).toMatchObject({ status: 2, outcome: "written" });
    expect(moved.problems.at(-1)).toMatchObject({ code: "changed-meanwhile", address: vmAddress(provider, "other") });
    expect((await root.json(["undo", "--list"])).changes.map(({ undone }) => undone)).toEqual([false, false]);
    await root.tfpx(["undo"]);

    root.onceWritten("cedar", () => cluster.setOffline("cedar"));
    const away = await root.json(VERIFY);
    expect(away).toMatchObject({ status: 2, outcome: "written" });
    expect(away.problems.at(-1).message).toContain("stopped answering");
    cluster.setOnline("cedar");
    await root.plansNothing();
  });

  test("R3, R4: disk push says what it did before the endpoint died, and spares a reused VMID", async (context) => {
    const root = await applied(context, provider);
    const { cluster } = root;
    const grow = (from, to) => root.edit("main.tf", new RegExp(`(size += "?)${from}`), (_, start) => start + to);
    const writes = () => cluster.requests.filter(({ method }) => method !== "GET");
    grow(8, 9);
    cluster.clearRecord();
    cluster.inject({ path: /tasks.*status$/, status: 500, reason: "busy", times: 1 });
    const when = () => writes().length > 0;
    cluster.inject({ path: "/cluster/status", when, times: 1, before: () => cluster.setOffline("cedar") });
    const died = await root.json(["disk", "push", "--yes"]);
    expect(died).toMatchObject({ status: 1, steps: [{ status: "done" }], problems: [{ code: "push-unrecorded" }] });
    cluster.setOnline("cedar");
    expect(await root.json(["disk", "push", "--yes"])).toMatchObject({ status: 0, steps: [] });
    await root.plansNothing();

    grow(9, 10);
    const { serial } = await root.state();
    cluster.clearRecord();
    const stdin = yesAfter(() => {
      cluster.removeGuest(101);
      cluster.addGuest({ vmid: 101, name: "vm", config: { scsi0: "ceph:9" } });
    });
    const reused = await root.tfpx(["disk", "push"], { stdin });
    expect([reused.status, reused.output]).toEqual([1, expect.stringContaining("another guest")]);
    expect([writes(), (await root.state()).serial]).toEqual([[], serial]);
  });

  test("R5, R6, R7: a lock that stays, a push that is stored late, and undo on another branch", async (context) => {
    const backend = await httpBackend();
    const root = await applied(context, provider, backend.block);
    root.cluster.move(101, "birch");
    backend.intercept = (method) => (method === "UNLOCK" ? 502 : undefined);
    const planning = await root.json(VERIFY);
    expect([planning.error.code, root.isWritten("birch")]).toEqual(["lock-left", false]);
    expect(planning.error.nextStep).toContain(`force-unlock ${JSON.parse(backend.lock).ID}`);
    backend.lock = "";
    const locked = await root.json(["sync-nodes"]);
    expect(locked).toMatchObject({ status: 2, outcome: "written", problems: [{ code: "lock-left" }] });
    backend.intercept = () => undefined;
    await carryOut(root, locked.problems[0].cures[0]);
    await root.plansNothing();

    root.cluster.move(101, "cedar");
    const store = delayNextPush(backend);
    expect(await root.json(["sync-nodes"])).toMatchObject({ status: 1, error: { code: "unfinished-change" } });
    store();
    await root.plansNothing();
    expect(await root.json(["sync-nodes"])).toMatchObject({ status: 0, stderr: expect.stringContaining("finished") });

    const lacking = root.read("main.tf");
    root.cluster.move(102, "birch");
    await root.tfpx(["sync-nodes", "--config-only"]);
    const having = root.read("main.tf");
    root.write({ "main.tf": lacking });
    expect((await root.json(["undo"])).error.nextStep).toContain("the entry was kept");
    root.write({ "main.tf": having });
    expect((await root.json(["undo"])).outcome).toBe("written");
    root.cluster.move(102, "alder");
    await root.plansNothing();
  });

  test("R8, O1, R10: guests and nodes come and go while tfpx looks, and apply -json refuses", async (context) => {
    const root = await applied(context, provider);
    const { cluster } = root;
    cluster.move(101, "birch");
    cluster.move(102, "birch");
    cluster.inject({ path: /101\/config$/, times: 1, before: () => cluster.move(101, "cedar") });
    const { status, fixes } = await root.json(["sync-nodes"]);
    expect([status, fixes.map(({ to }) => to).sort()]).toEqual([0, ["birch", "cedar"]]);

    await cluster.repeat({ method: "POST", path: "/cluster/ha/resources", params: { sid: "vm:102" }, via: "cedar" });
    cluster.setOffline("birch");
    const later = (ms, action) => setTimeout(action, ms);
    const beAway = () => {
      later(500, () => cluster.setOffline("cedar"));
      later(4500, () => cluster.setOnline("cedar"));
      later(6000, () => cluster.failOver("birch", { to: "alder" }));
    };
    cluster.inject({ path: "/cluster/resources", times: 1, before: beAway });
    expect(await root.json(["sync-nodes", "--wait", "60"])).toMatchObject({ status: 0, fixes: [{ to: "alder" }] });
    cluster.setOnline("birch");
    await cluster.repeat({ method: "DELETE", path: "/cluster/ha/resources/vm:102", params: {}, via: "cedar" });
    await root.plansNothing();

    root.edit("main.tf", '"vm" {', '"renamed" {');
    const refused = await root.tfpx(["apply", "-json", "--yes"], { env: gatedEnvironment(provider, cluster) });
    const lines = refused.stdout.trim().split("\n");
    const last = lines.map((line) => JSON.parse(line)).at(-1);
    expect([refused.status, last]).toMatchObject([2, { "@module": "tfpx", diagnostic: { severity: "error" } }]);
    expect(cluster.record.destroyed).toEqual([]);
  });

  test("R9: a clone whose reply is lost keeps its place, and the guest that it names can be attached", async (context) => {
    const parallel = provider === TELMATE ? 'provider "proxmox" {\n  pm_parallel = 2\n}\n' : "";
    const full =
      provider === TELMATE ? twoVms(provider) : twoVms(provider).replaceAll("clone {", "clone {\n full = true");
    const root = await liveRoot(context, provider, {
      files: { "main.tf": parallel + full },
      cluster: { timing: { scale: 0.1 } },
    });
    const { cluster } = root;
    const isClone = ({ path }) => path.endsWith("/clone");
    const copying = () => cluster.tasks().filter(({ type, status }) => type === "qmclone" && status === "running");
    const overlaps = [];
    cluster.inject({ when: isClone, times: 1, reset: true, carriedOut: true });
    cluster.inject({ when: isClone, before: () => overlaps.push(copying().length) });
    const apply = () => root.tfpx(["apply", "--yes", "-no-color"], { env: gatedEnvironment(provider, cluster) });
    const { status, stderr } = await apply();
    const { newid } = cluster.requests.find(isClone).params;
    expect([status, overlaps], stderr).toEqual([1, [0]]);
    expect(stderr).toContain(`\`tfpx import --vmid ${newid} --to ADDRESS\``);
    const address = vmAddress(provider, newid === "101" ? "vm" : "other");
    const attached = await root.tfpx(["import", "--vmid", newid, "--to", address]);
    expect(attached.status, attached.output).toBe(0);
    const again = await apply();
    expect(again.status, again.output).toBe(0);
    expect([(await root.plan()).actions, cluster.record.destroyed]).toEqual([{}, []]);
  });
});
