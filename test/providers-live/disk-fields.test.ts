// For every disk field of every type, changed on either side: forecast with `disk diff`, apply, and compare.
// ONLY=PATTERN selects cases by their type and name.
import { test } from "vitest";
import { groupBy } from "../../src/support/collections.ts";
import { configurationOf, SUITES } from "../drift/disks/fields/index.ts";
import { recordRuns } from "../drift/disks/fields/recorded.ts";
import { faultsOf } from "../drift/disks/fields/verdicts.ts";
import { drivesOf, isCloudInit, isGuestVolume, storageIdOf } from "../simulator/drives.ts";
import { mergedConfig } from "../simulator/guests.ts";
import { liveRoot } from "./support/index.ts";

/** The binary writes the whole state after each resource, so the cost of one root module grows with its square. */
const BATCH = 32;

/** A volume that is asked for on a running container exists only from its next start. */
function volumesOf(cluster, vmid) {
  const guest = cluster.guests().find((each) => each.vmid === vmid);
  const drives = guest ? drivesOf(mergedConfig(guest)) : [];
  const attached = drives.filter(
    ([slot, drive]) => !slot.startsWith("unused") && isGuestVolume(drive) && !isCloudInit(drive),
  );
  const entries = attached.map(([slot, { volume }]) => {
    const {
      identity = `${slot} to come`,
      size,
      format,
    } = cluster.allVolumes().find(({ volid }) => volid === volume) ?? {};
    return [slot, { identity, size, place: `${storageIdOf(volume)} ${format}` }];
  });
  return Object.fromEntries(entries);
}

/** By VMID, the planned action and the first error in the output of `plan -json` or `apply -json`. */
function resultsIn({ stdout }, cases) {
  const lines = stdout.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
  const vmidIn = (text) => {
    const [, named] = /\bg(\d{4})\b/.exec(text) ?? [];
    // A provider that crashes names no guest, and leaves the others of that apply unchanged.
    if (!named && cases.length > 1) throw new Error(`Mark the case that causes this with isAlone: ${text}`);
    return Number(named ?? cases[0].vmid);
  };
  const planned = lines.flatMap(({ type, change }) => (type === "planned_change" ? change : []));
  const errors = lines.flatMap(({ diagnostic }) => (diagnostic?.severity === "error" ? diagnostic : [])).reverse();
  return {
    hasPlanned: lines.some(({ type }) => type === "change_summary"),
    actions: new Map(planned.map(({ resource, action }) => [vmidIn(resource.addr), action])),
    errors: new Map(
      errors.map(({ address, snippet, summary, detail }) => [
        vmidIn(address ?? snippet?.context ?? detail),
        `${summary} ${detail}`.trim().slice(0, 200),
      ]),
    ),
  };
}

/** One root module with a guest for each case: creates them, changes them all, forecasts, and applies twice. */
async function carryOut(context, { provider }, cases) {
  const root = await liveRoot(context, provider, { env: { GOGC: "400", GOMEMLIMIT: "600MiB" } });
  const { cluster } = root;
  const write = (textOf) => root.write(configurationOf(provider, cases.map(textOf)));
  const run = async (...args) => resultsIn(await root.attempt(...args, "-json", "-parallelism=45"), cases);

  /** One guest whose plan fails stops the apply of all, so the rest are applied without it. */
  async function apply(selected) {
    const left = cases.filter((each) => !selected.includes(each)).map(({ address }) => `-exclude=${address}`);
    const result = await run("apply", "-auto-approve", ...left);
    const rest = selected.filter(({ vmid }) => !result.errors.has(vmid));
    if (result.hasPlanned && result.actions.size > 0 && cluster.requests.some(({ method }) => method !== "GET"))
      return result;
    if (result.errors.size === 0) return result;
    context.expect(rest.length, [...result.errors.values()].join("\n")).toBeLessThan(selected.length);
    const again = rest.length > 0 ? await apply(rest) : result;
    return { ...again, errors: new Map([...again.errors, ...result.errors]) };
  }

  cluster.addVolume("ceph:vm-99-disk-0");
  write(({ before }) => before);
  const created = await run("apply", "-auto-approve");
  context.expect(Object.fromEntries(created.errors)).toEqual({});
  for (const { gui, vmid, slot } of cases) await gui?.(cluster, vmid, slot);
  write(({ after }) => after);

  const { guests } = JSON.parse((await root.tfpx(["disk", "diff", "--json"])).stdout);
  const { resources } = JSON.parse(root.read("terraform.tfstate"));
  const inputs = cases.map(({ address, vmid, after }) => {
    const { type, status, config, pending } = structuredClone(cluster.guest(vmid));
    const { attributes } = resources.find(({ name }) => name === `g${vmid}`).instances[0];
    return { address, block: after, attributes, guest: { vmid, type, status, config, pending } };
  });

  const before = cases.map(({ vmid }) => volumesOf(cluster, vmid));
  const unapplied = cases.filter(({ isPlanOnly }) => isPlanOnly).map(({ address }) => `-target=${address}`);
  const planned = unapplied.length > 0 ? await run("plan", ...unapplied) : undefined;
  const applied = cases.filter(({ isPlanOnly }) => !isPlanOnly);
  cluster.clearRecord();
  const first = await apply(applied);
  const { stops, restarts } = structuredClone(cluster.record);
  const after = cases.map(({ vmid }) => volumesOf(cluster, vmid));

  // A container's pending drive keeps a wrong size, which its next start corrects.
  for (const { vmid, type, status, pending } of cluster.guests())
    if (type === "lxc" && status === "running" && Object.keys(pending).length > 0 && !first.errors.has(vmid))
      await cluster.gui.restart(vmid);
  const isChanged = ({ vmid }) => first.actions.get(vmid) === "update" && !first.errors.has(vmid);
  const isProbed = ({ vmid, later }) => !!later && !first.actions.has(vmid) && !first.errors.has(vmid);
  write((each) => (isProbed(each) ? each.later : each.after));
  cluster.clearRecord();
  const second = await apply(applied.filter((each) => isChanged(each) || isProbed(each)));

  const runs = cases.map((each, index) => {
    const { vmid, slot, name } = each;
    const outcome = {
      action: first.actions.get(vmid) ?? planned?.actions.get(vmid),
      error: first.errors.get(vmid),
      wentDown: [...stops, ...restarts].includes(vmid),
      before: before[index],
      after: after[index],
      nextAction: isChanged(each) ? (second.actions.get(vmid) ?? second.errors.get(vmid)) : undefined,
      isDetachedLater: isProbed(each) && !volumesOf(cluster, vmid)[slot],
    };
    return [name, { ...inputs[index], outcome }];
  });
  return { runs: Object.fromEntries(runs), guests };
}

const BATCHES = SUITES.flatMap((suite) => {
  const cases = suite.cases.filter(({ name }) => new RegExp(process.env.ONLY ?? "").test(`${suite.type} ${name}`));
  const batches = groupBy(cases, (each) => (each.isAlone ? each : Math.floor(cases.indexOf(each) / BATCH)));
  return [...batches.values()].map((batch) => [suite.type, batch[0].name, suite, batch]);
});

test.concurrent.for(BATCHES)("%s, from %s", { timeout: 60 * 60_000 }, async ([, , suite, cases], context) => {
  const { runs, guests } = await carryOut(context, suite, cases);
  if (process.env.RECORD === "1") recordRuns(suite, runs);
  context.expect(faultsOf(runs, guests)).toEqual([]);
});
