// For every field of every description: make the edit, forecast, apply, and compare. ONLY=PATTERN selects cases by name.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { groupBy, unique } from "../../src/support/collections.ts";
import { listed } from "../../src/support/text.ts";
import { configurationOf, SOURCES, SUITES } from "../checks/impact/fields/index.ts";
import { verdictOn } from "../checks/impact/fields/verdicts.ts";
import { drivesOf, isCloudInit, isGuestVolume } from "../simulator/drives.ts";
import { isTemplate, mergedConfig } from "../simulator/guests.ts";
import { BPG, liveRoot, TELMATE, TELMATE_RC08, TELMATE_RC09 } from "./support/index.ts";

/** The binary writes the whole state after each resource, so the cost of one root module grows with its square. */
const BATCH = 60;
const PARALLEL = "-parallelism=40";

/** These start a new VM twice unless it is a clone, and fail on a real cluster too (Telmate's issue 1542). */
const STARTING_TWICE = [TELMATE_RC08, TELMATE_RC09];
const stopped = (each) => ({
  ...each,
  before: { ...each.before, ["vm_state" in each.before ? "vm_state" : "power_state"]: "stopped" },
});

const dataOf = (guest, isUnused) =>
  drivesOf(mergedConfig(guest)).flatMap(([key, drive]) =>
    key.startsWith("unused") === isUnused && isGuestVolume(drive) && !isCloudInit(drive) ? drive.volume : [],
  );

function outcomeOf(cluster, old, existed, { reverts = [] }) {
  const { stops, starts, restarts, destroyed, freed } = cluster.record;
  const isGone = destroyed.includes(old.vmid);
  const now = isGone ? undefined : cluster.guest(old.vmid);
  const [attached, mine] = [now ? dataOf(now, false) : [], new RegExp(`-${old.vmid}-`)];
  return {
    wentDown: old.status === "running" && (isGone || stops.includes(old.vmid)),
    started: !isGone && old.status !== "running" && [...starts, ...restarts].includes(old.vmid),
    migrated: !isGone && now.node !== old.node,
    freed: isGone
      ? unique(freed)
          .filter((volume) => mine.test(volume) && existed.has(volume))
          .sort()
      : [],
    // A disk that moves to another storage is copied, and one that becomes a template's is renamed.
    detached: dataOf(old, false)
      .filter((volume) => !isGone && !attached.includes(volume) && !freed.includes(volume) && !isTemplate(now))
      .sort(),
    reverts,
  };
}

/** By label, the first error of each resource in the output of `apply -json`. */
function errorsIn(output) {
  const lines = output.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
  const errors = lines.flatMap(({ diagnostic }) => (diagnostic?.severity === "error" ? diagnostic : []));
  return new Map(
    errors.map(({ address, snippet, summary, detail }) => [
      /g\d+/.exec(address ?? snippet?.context ?? detail)?.[0] ?? summary + detail,
      `${summary} ${detail}`,
    ]),
  );
}

/** For `npm test` to replay: each case's part of the plan, its guest as the forecast saw it, and what then happened. */
function sampleOf(results) {
  const isNoise = (key, value) =>
    !/^\d+$/.test(key) && (value === null || value?.length === 0 || key.endsWith("_sensitive"));
  const trimmed = (changes) =>
    JSON.parse(JSON.stringify(changes, (key, value) => (key && isNoise(key, value) ? undefined : value)));
  const lines = results.map(({ name, old, outcome, error, changes, drift }) => {
    const { vmid, type, node, status, config, pending, pendingDeletes } = old;
    const guest = { vmid, type, node, status, config, pending, pendingDeletes: [...pendingDeletes] };
    return JSON.stringify({
      name,
      guest,
      changes: trimmed(changes),
      drift: trimmed(drift),
      outcome,
      isRefused: !!error,
    });
  });
  return { "cases.jsonl": `${lines.join("\n")}\n` };
}

/** One root module with a guest for each case: creates them, edits them all, forecasts, and applies. */
async function carryOut(context, { provider, name: type }, given) {
  let cases = given;
  const root = await liveRoot(context, provider, {
    cluster: { guests: SOURCES },
    // With hundreds of guests, the binary and the providers otherwise spend most of their time collecting garbage.
    env: { GOGC: "1000", GOMEMLIMIT: "3GiB" },
    files: configurationOf(provider, type, cases, "before"),
  });
  const { cluster } = root;
  cluster.addPool("lab");
  cluster.addHaGroup({ group: "first", nodes: "alder" });
  const { soft } = context.expect;

  /** A case that is wrong fails the test, and is dropped so that one run shows what the others do. */
  async function untilAccepted(write, ...args) {
    write();
    const errors = errorsIn((await root.attempt(...args, "-json", PARALLEL)).stdout);
    const wrong = cases.filter(({ label }) => errors.has(label));
    const faults = [...groupBy(errors, ([, error]) => error.replace(/\d{4}/g, "N").slice(0, 250))].map(
      ([error, group]) =>
        `${listed(group.map(([label]) => cases.find((each) => each.label === label)?.name ?? ""))}: ${error}`,
    );
    if (wrong.length === 0) return context.expect(faults).toEqual([]);
    soft(faults, args[0]).toEqual([]);
    cases = cases.filter((each) => !wrong.includes(each));
    await untilAccepted(write, ...args);
  }
  const create = (shaped) =>
    untilAccepted(
      () => root.write(configurationOf(provider, type, cases.map(shaped), "before")),
      "apply",
      "-auto-approve",
      "-refresh=false",
    );
  if (type === "proxmox_vm_qemu" && STARTING_TWICE.includes(provider)) await create(stopped);
  await create((each) => each);
  for (const { gui, vmid } of cases) await gui?.(cluster, vmid);

  const file = join(root.env.TMPDIR, "saved.tfplan");
  async function forecast(selected, ...flags) {
    const edited = () => cases.map((each) => (selected.includes(each) ? each : { ...each, after: each.before }));
    await untilAccepted(
      () => root.write(configurationOf(provider, type, edited(), "after")),
      "plan",
      `-out=${file}`,
      ...flags,
    );
    const json = await root.run("show", "-json", file);
    writeFileSync(`${file}.json`, json);
    const { stdout, stderr } = await root.tfpx(["check", "--plan", `${file}.json`, "--json"]);
    context.expect(stdout, stderr).toContain('"impact"');
    return { plan: JSON.parse(json), impact: new Map(JSON.parse(stdout).impact.map((each) => [each.address, each])) };
  }
  const addressOf = ({ label }) => `${type}.${label}`;

  // An apply of these would open SSH to the node. They must at least raise the alarm.
  const unapplied = cases.filter(({ isPlanOnly }) => isPlanOnly);
  if (unapplied.length > 0) {
    const { impact } = await forecast(unapplied, ...unapplied.map((each) => `-target=${addressOf(each)}`));
    for (const each of unapplied)
      context.expect(impact.get(addressOf(each)).effects.join(), each.name).toMatch(/restart|replace/);
  }

  const applicable = () => cases.filter(({ isPlanOnly }) => !isPlanOnly);
  const { plan, impact } = await forecast(applicable());
  const applied = applicable();
  const before = new Map(applied.map(({ vmid }) => [vmid, structuredClone(cluster.guest(vmid))]));
  const existed = new Set(cluster.allVolumes().map(({ volid }) => volid));
  cluster.clearRecord();
  const errors = errorsIn((await root.attempt("apply", "-json", PARALLEL, file)).stdout);

  return applied.map((each) => {
    const [address, old] = [addressOf(each), before.get(each.vmid)];
    const [said, outcome] = [impact.get(address), outcomeOf(cluster, old, existed, each)];
    const [changes, drift] = [plan.resource_changes, plan.resource_drift ?? []].map((all) =>
      all.filter((change) => change.address === address),
    );
    return {
      ...each,
      root,
      old,
      outcome,
      said,
      changes,
      drift,
      error: errors.get(each.label),
      ...(said && verdictOn(said, outcome)),
    };
  });
}

function reportOn(all) {
  const results = all.filter(({ said }) => said);
  const harmless = results.filter(({ outcome, error }) => !outcome.wentDown && !error);
  return {
    edits: all.length,
    wentDown: results.filter(({ outcome }) => outcome.wentDown).length,
    harmless: harmless.length,
    missed: results.flatMap(({ name, isMissed }) => (isMissed ? name : [])),
    falseAlarms: harmless.flatMap(({ name, said, isFalseAlarm }) =>
      isFalseAlarm ? `${name}: ${said.details[0].message}` : [],
    ),
    wrong: results.flatMap(({ name, wrong, error }) => (error ? [] : wrong.map((each) => `${name}: ${each}`))),
    plannedNothing: all.flatMap(({ name, said }) => (said ? [] : name)),
    refused: results.flatMap(({ name, error }) => (error ? `${name}: ${error.slice(0, 160)}` : [])),
  };
}

/** The cases were written for the recommended releases. With RELEASES=all, the others run them too. */
const isRun = ({ provider }) => process.env.RELEASES === "all" || provider === BPG || provider === TELMATE;
const TITLED = SUITES.filter(isRun).map((suite) => [suite.name, suite.provider.label, suite]);

test.for(TITLED)("%s, %s", { timeout: 60 * 60_000 }, async ([type, label, suite], context) => {
  const cases = suite.cases.filter(({ name }) => new RegExp(process.env.ONLY ?? "").test(name));
  const all = [];
  for (let start = 0; start < cases.length; start += BATCH) {
    const results = await carryOut(context, suite, cases.slice(start, start + BATCH));
    process.stdout.write(`${type}, ${label}: ${JSON.stringify(reportOn(results))}\n`);
    all.push(...results);
  }
  const situations = all.filter(({ name, said }) => said && name.includes(" "));
  situations[0]?.root.record(`impact/${type}`, sampleOf(situations));

  const { missed, wrong, falseAlarms, harmless, plannedNothing, refused } = reportOn(all);
  context.expect({ missed, wrong }).toEqual({ missed: [], wrong: [] });
  context.expect(falseAlarms.length * 10, falseAlarms.join("\n")).toBeLessThanOrEqual(harmless);
  // A case that plans nothing or is refused tests little, so they must stay few.
  context.expect((plannedNothing.length + refused.length) * 4).toBeLessThanOrEqual(all.length);
});
