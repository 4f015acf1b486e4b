import { expect, onTestFinished, test, vi } from "vitest";
import { Clusters } from "../../src/project/clusters.ts";
import { estate } from "../support/estate.ts";
import { A, B, firstMoved, MAIN } from "./support.ts";

const WAIT = ["sync-nodes", "--wait", "60"];

/** `steps[n]` runs as look number n at the cluster begins, counting from 1. */
function atLooks({ cluster }, steps) {
  let looks = 0;
  cluster.inject({ path: "/cluster/status", before: () => steps[++looks]?.() });
}

/** Both VMs have moved to birch, and the first is recognised by the MAC address in its config. */
async function identifiedByMac() {
  const mac = "02:00:00:00:00:01";
  const site = await firstMoved({ attributes: { network_device: [{ mac_address: mac }] } });
  site.cluster.guest(100).config.net0 = `virtio=${mac},bridge=vmbr0`;
  site.move({ [B]: "birch" });
  return site;
}

test("R8: a guest that moves between two reads is followed to where it went", async () => {
  const site = await identifiedByMac();
  site.cluster.inject({ path: /100\/config$/, times: 1, before: () => site.move({ [A]: "cedar" }) });
  expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, fixes: [{ to: "cedar" }, { to: "birch" }] });
});

test("R8: one that keeps moving is left, and the other is fixed", async () => {
  const site = await identifiedByMac();
  const flee = () => site.move({ [A]: site.cluster.guest(100).node === "birch" ? "cedar" : "birch" });
  site.cluster.inject({ path: /100\/config$/, before: flee });
  expect(await site.json(["sync-nodes"])).toMatchObject({
    status: 2,
    fixes: [{ address: B }],
    problems: [{ code: "in-transit", address: A }],
  });
});

test("disk patch says why it could not read a guest that moved between two reads", async () => {
  const site = await firstMoved();
  site.cluster.inject({ path: /100\/pending$/, before: () => site.move({ [A]: "cedar" }) });
  expect((await site.json(["disk", "patch"])).problems).toContainEqual(
    expect.objectContaining({ address: A, nextStep: expect.stringContaining("moved or been destroyed") }),
  );
});

test.for([
  ["resets its connections", { reset: true }],
  ["is behind a proxy that answers 502", { status: 502, body: "" }],
])("R8: --wait outlasts an endpoint that %s", async ([, fault]) => {
  const site = await firstMoved();
  site.cluster.setHaState(100, "migrate", "birch");
  let looks = 0;
  // The client asks three times before it gives up on one look.
  site.cluster.inject({ path: "/cluster/status", when: () => ++looks > 1, times: 3, ...fault });
  site.cluster.inject({
    path: "/cluster/status",
    when: () => looks > 1,
    before: () => site.cluster.setHaState(100, "started"),
  });
  expect(await site.json(WAIT)).toMatchObject({ status: 0, fixes: [{ address: A, to: "birch" }] });
});

test("--wait outlasts a loss of quorum", async () => {
  const site = await firstMoved();
  site.cluster.setQuorum(false);
  atLooks(site, { 2: () => site.cluster.setQuorum(true) });
  expect(await site.json(WAIT)).toMatchObject({ status: 0, fixes: [{ address: A }] });
});

test("--wait ends with the error of an endpoint that stays away", async () => {
  const site = await firstMoved();
  site.cluster.setOffline("cedar");
  expect(await site.json(["sync-nodes", "--wait", "0.5"])).toMatchObject({ status: 1, error: { code: "error" } });
});

test.for([
  [{ TFPX_INSECURE: "false" }, "not trusted"],
  [{ TFPX_API_TOKEN: "root@pam!other=00000000-0000-0000-0000-000000000000" }, "401"],
])("--wait does not wait for what time will not cure: %j", async ([env, cause]) => {
  const { error } = await (await firstMoved()).json(["sync-nodes", "--wait", "3600"], { env });
  expect(error.message).toContain(cause);
});

async function onDeadNode(state) {
  const site = await estate({ files: { "main.tf": MAIN }, guests: { [A]: "alder", [B]: "birch" } });
  site.cluster.removeGuest(100);
  site.cluster.addGuest({ vmid: 100, name: "guest-0", ha: state && { state } });
  site.cluster.setOffline("alder");
  return site;
}

test.for(["started", "stopped"])("O1: --wait waits for a %s HA guest whose node is not fenced yet", async (state) => {
  const site = await onDeadNode(state);
  atLooks(site, { 2: () => site.cluster.failOver("alder", { to: "birch" }) });
  expect(await site.json([...WAIT, A])).toMatchObject({ status: 0, fixes: [{ address: A, to: "birch" }] });
});

test.for([undefined, "disabled", "ignored"])("O1: but not for one that HA leaves there: %s", async (state) => {
  const site = await onDeadNode(state);
  expect(await site.json(["sync-nodes", "--wait", "3600", A])).toMatchObject({ problems: [{ code: "node-down" }] });
});

test("a snapshot is shared between root modules only while it is fresh", async () => {
  const { cluster } = await firstMoved();
  const [id, secret] = cluster.token.split("=");
  const credentials = { kind: "token", id, secret };
  const connection = {
    key: "one",
    endpoints: [cluster.endpoint],
    trust: { insecure: true, fingerprints: [] },
    credentials,
  };
  const clusters = new Clusters({ env: {} });
  const nodeOfSecond = async () => {
    clusters.forgetIfOld();
    return (await clusters.read(connection)).cluster.guests.get(101).node;
  };
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  await nodeOfSecond();
  cluster.move(101, "cedar");
  expect(await nodeOfSecond()).toBe("alder");
  vi.advanceTimersByTime(11_000);
  expect(await nodeOfSecond()).toBe("cedar");
});
