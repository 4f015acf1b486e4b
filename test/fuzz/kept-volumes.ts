// The record of `--keep-data`, which stands in `.tfpx/keeping/` and in the notes of the holder.
import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { formatStored } from "../../src/changes/stored.ts";
import { KeepJournal } from "../../src/project/keeping/journal.ts";
import { notesOf, RECORD_FORMAT, recordIn } from "../../src/project/keeping/record.ts";
import { attempt, UserError } from "../../src/support/errors.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";
import { expectOwnWords } from "./harness.ts";
import { damaged, damages, spliced, tears } from "./mutations.ts";

const HOLDER = 900_000_101;
const ADDRESS = `${BPG_VM}.db`;
const WORDS = ["scsi1", "mp0", "unused0", "lxc", "birch", ADDRESS, `"format":"${RECORD_FORMAT.name}"`, "\u2028"];
const harm = fc.record({ list: damages(WORDS), torn: tears, inNotes: fc.boolean() });

function recordFor(lineage, cluster) {
  const guest = { vmid: 101, name: "db", uuid: "7d1a2a0e", macs: ["BC:24:11:00:00:65"], boot: "order=scsi0" };
  const volume = { from: "scsi1", to: "scsi1", volume: `ceph:vm-${HOLDER}-disk-0`, options: { size: "8G" } };
  return {
    lineage,
    address: ADDRESS,
    cluster,
    kind: "qemu",
    holder: { vmid: HOLDER, node: "alder" },
    // Of another host, so that no process of this one is looked for.
    run: { id: "1", host: "elsewhere.invalid", pid: 4242, isOver: true },
    old: guest,
    heir: guest,
    volumes: [volume, { ...volume, from: "scsi2", move: { vmid: 101, slot: "scsi2", others: [] }, blank: "ceph:b" }],
  };
}

const textOf = (record, { list, torn }) =>
  spliced(JSON.stringify(damaged(JSON.parse(formatStored(RECORD_FORMAT, record)), list)), torn).toWellFormed();

function survives(each) {
  const record = attempt(() => recordIn(textOf(recordFor("first", "lab"), each), HOLDER));
  if (!record || record instanceof UserError) return "refused";
  expect(recordIn(notesOf(record), HOLDER)).toEqual(record);
  return "read";
}

async function readByStatus() {
  const holder = { vmid: HOLDER, name: "tfpx-holder-101", status: "stopped", config: { scsi1: "ceph:8" } };
  const site = await estate({
    files: { "main.tf": `resource "${BPG_VM}" "db" {\n  node_name = "alder"\n}\n` },
    guests: { [ADDRESS]: { node: "alder", vmid: 101 } },
    cluster: { name: "lab", guests: [holder] },
  });
  const record = recordFor(JSON.parse(site.stateText()).lineage, "lab");
  const before = [site.files(), site.stateText()];
  async function check(each) {
    rmSync(join(site.cwd, ".tfpx"), { recursive: true, force: true });
    if (each.inNotes) new KeepJournal(site.cwd).write(record);
    else writeTree(site.cwd, { ".tfpx/keeping/a.json": textOf(record, each) });
    site.cluster.guest(HOLDER).config.description = each.inNotes ? textOf(record, each) : notesOf(record);
    site.cluster.clearRecord();
    const result = await site.run(["status"]);
    expectOwnWords(result);
    // One of the two copies is whole, so the volumes must not pass for being where they belong.
    expect(result.status, result.output).not.toBe(0);
    expect([site.files(), site.stateText()]).toEqual(before);
    expect(site.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    return result.status === 1 ? "refused" : "reported";
  }
  return [harm, check];
}

export const KEPT_VOLUMES = {
  "a record of kept volumes is refused, or comes back from the holder's notes as it was": {
    runs: 200,
    prepare: () => [harm, survives],
  },
  "status does not pass while either copy of such a record is whole": { runs: 6, prepare: readByStatus },
};
