import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cacheDirectory, Memory } from "../../src/gate/scheduling/memory.ts";
import { Paces } from "../../src/gate/scheduling/paces.ts";
import { afterCopy, UNTUNED } from "../../src/gate/scheduling/tuner.ts";
import { cleanEnvironment } from "../support/run.ts";
import { clusterWith, gateBefore } from "./support.ts";

const TUNING = afterCopy(UNTUNED, { bytes: 2 ** 33, ms: 20_000, copies: 1 });

function temporaryCache() {
  const cache = mkdtempSync(join(tmpdir(), "tfpx-cache-"));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  return cache;
}

test.each([
  ["linux", { HOME: "/home/a" }, "/home/a/.cache/tfpx"],
  ["linux", { HOME: "/home/a", XDG_CACHE_HOME: "/c" }, "/c/tfpx"],
  ["linux", { HOME: "/home/a", XDG_CACHE_HOME: "relative" }, "/home/a/.cache/tfpx"],
  ["darwin", { HOME: "/Users/a" }, "/Users/a/Library/Caches/tfpx"],
  ["win32", { HOME: "/home/a", LOCALAPPDATA: "/local" }, "/local/tfpx"],
  ["linux", { HOME: "/home/a", TFPX_CACHE_DIR: "/own" }, "/own"],
  ["linux", { HOME: "/home/a", TFPX_CACHE_DIR: "off" }, undefined],
  ["linux", {}, undefined],
])("the cache directory on %s with %j is %s", (platform, env, expected) => {
  expect(cacheDirectory(env, platform)).toBe(expected);
});

test("the tests' environment has no cache directory", () => {
  expect(cacheDirectory(cleanEnvironment())).toBeUndefined();
});

test("each storage of each cluster is remembered apart", () => {
  const cache = temporaryCache();
  new Memory(cache).keep("one", "../ceph", TUNING);
  const memory = new Memory(cache);
  expect(memory.recall("one", "../ceph")).toEqual(TUNING);
  expect([memory.recall("two", "../ceph"), memory.recall("one", "nas")]).toEqual([UNTUNED, UNTUNED]);
});

test.each([
  ["empty", () => ""],
  ["cut short", (text) => text.slice(0, 60)],
  ["not UTF-8", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["of a later version", (text) => text.replace('"version": 1', '"version": 2')],
  ["out of range", (text) => text.replace(/"ceiling": \d+/, '"ceiling": 500')],
  ["old", (text) => text.replace(/"savedAt": \d+/, '"savedAt": 1')],
])("a memory that is %s is a cold start, and is then replaced", (_name, damage) => {
  const cache = temporaryCache();
  const memory = new Memory(cache);
  memory.keep("one", "ceph", TUNING);
  const file = join(cache, "copies", readdirSync(join(cache, "copies"))[0]);
  writeFileSync(file, damage(readFileSync(file, "utf8")));
  expect(memory.recall("one", "ceph")).toBe(UNTUNED);
  memory.keep("one", "ceph", TUNING);
  expect(memory.recall("one", "ceph")).toEqual(TUNING);
});

test("a cache that cannot be written costs one line", () => {
  const [file, said] = [join(temporaryCache(), "file"), []];
  writeFileSync(file, "");
  const paces = new Paces(
    () => undefined,
    new Memory(file),
    (line) => said.push(line),
  );
  for (const storage of ["ceph", "nas"]) paces.of("one", storage, storage).timedOut();
  paces.save();
  expect(said).toEqual([expect.stringMatching(/cannot be written \(ENOTDIR\).*TFPX_CACHE_DIR/)]);
});

test("a second run starts with what the first has measured, for VMs alone", async () => {
  const guests = [
    { vmid: 9000, template: true },
    ...[9001, 9002].map((vmid) => ({ vmid, type: "lxc", template: true })),
  ];
  const timing = { copyPerGib: 0.2, fullSpeedCopies: 3, lockHold: 0, lockHoldPerCopy: 0, fork: 0 };
  const cluster = await clusterWith({ guests, timing });
  const options = { copies: [], env: { TFPX_CACHE_DIR: temporaryCache() } };
  const first = await gateBefore(cluster, options);
  expect(await first.bpg.clone(100)).toBe("OK");
  // The client's poll may see the task end before the gate's own does.
  const raised = "ceph: it keeps up, so the limit on copies is now 2";
  await expect.poll(() => first.said, { timeout: 10_000 }).toContain(raised);
  await first.close();

  const { bpg } = await gateBefore(cluster, options);
  const beside = [];
  const before = () => beside.push(cluster.tasks().filter(({ status }) => status === "running").length);
  cluster.inject({ path: /clone$/, before });
  await Promise.all([bpg.clone(101), bpg.clone(102)]);
  await Promise.all([9001, 9002].map((vmid) => bpg.clone(vmid - 8000, { source: `alder/lxc/${vmid}` })));
  expect(beside).toEqual([0, 1, 0, 0]);
});
