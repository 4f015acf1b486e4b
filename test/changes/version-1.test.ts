// Each file of version-1/runs/ is one command as the first release (commit c31502f) ran it, and is never regenerated:
// the files `before` it, the change that `--out` `saved`, what the real run had `written`, and its `journal`.
import { mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { clusterFor } from "../pve/support.ts";
import { tfpx } from "../support/run.ts";
import { readTree, temporaryTree } from "../support/tree.ts";

const RUNS = new URL("version-1/runs/", import.meta.url);

/** A state's serial grows with each write. */
function comparable(files) {
  const plain = (path, text) => (path.endsWith("state.json") ? JSON.parse(text).resources : text);
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, plain(path, text)]));
}

describe.each(readdirSync(RUNS))("%s", (name) => {
  const { argv, flags, env, directory, guests, before, written, journal, saved } = JSON.parse(
    readFileSync(new URL(name, RUNS), "utf8"),
  );
  const after = { ...before, ...written };

  async function checkout(files) {
    const [top, cluster] = [temporaryTree(files), await clusterFor({ guests })];
    mkdirSync(join(top, ".git"));
    const cwd = join(top, directory);
    const connection = { TFPX_ENDPOINT: cluster.endpoint, TFPX_INSECURE: "1", TFPX_API_TOKEN: cluster.token };
    async function run(...words) {
      const all = [...words, ...flags, "--state", "state.json", "--json"];
      const { status, stdout, output } = await tfpx(all, { cwd, env: { ...env, ...connection } });
      expect(status, output).toBe(0);
      return JSON.parse(stdout);
    }
    return { cwd, cluster, run, files: () => comparable(readTree(top)) };
  }

  test("its saved change applies", async () => {
    const { run, files } = await checkout(before);
    await run("apply-patch", join(temporaryTree({ "saved.json": saved }), "saved.json"));
    expect(files()).toEqual(comparable(after));
  });

  test("its journal is listed and undone", async () => {
    const { run, files } = await checkout({ ...after, ...journal });
    expect((await run("undo", "--list")).changes).toHaveLength(1);
    await run("undo");
    expect(files()).toEqual(comparable(before));
  });

  test("its run is finished, if it was cut short after the last write", async () => {
    const { cwd, run, files } = await checkout({ ...after, ...journal });
    renameSync(join(cwd, ".tfpx/000001.json"), join(cwd, ".tfpx/pending.json"));
    expect(await run(...(argv[0] === "import" ? ["sync-nodes"] : argv))).toMatchObject({ outcome: "nothing" });
    expect(files()).toEqual(comparable(after));
    expect(readdirSync(join(cwd, ".tfpx"))).toContain("000001.json");
  });

  if (name.startsWith("pin-"))
    test("its pins are read, follow the next move, and go when the guests come home", async () => {
      const { cluster, run, files } = await checkout(after);
      const pinned = (await run("status")).guests.filter(({ pin }) => pin);
      expect(pinned.length).toBeGreaterThan(0);
      for (const { condition } of pinned) expect(condition).toBe("in-sync");

      const next = ({ cluster: now, home }) => cluster.nodes.find((node) => ![now, home].flat().includes(node));
      for (const guest of pinned) cluster.move(guest.vmid, next(guest));
      expect((await run("sync-nodes")).fixes).toMatchObject(pinned.map((guest) => ({ to: next(guest), edit: "pin" })));

      for (const { vmid, home } of pinned) cluster.move(vmid, [home].flat()[0]);
      await run("sync-nodes");
      expect(Object.keys(files()).sort()).toEqual(Object.keys(before).sort());
      expect((await run("status")).guests.filter(({ pin }) => pin)).toEqual([]);
    });
});
