// Saved changes and the journal, through the commands that read them. The samples are those of the first release.
import { readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { previewChange } from "../../src/changes/preview.ts";
import { loadChange } from "../../src/changes/saved.ts";
import { planUndo } from "../../src/changes/undo.ts";
import { orUserError, UserError } from "../../src/support/errors.ts";
import { gitTop } from "../../src/support/files.ts";
import { parseJson, printable } from "../../src/support/text.ts";
import { atFile } from "../changes/fixtures.ts";
import { clusterFor } from "../pve/support.ts";
import { tfpx } from "../support/run.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";
import { expectOwnWords } from "./harness.ts";
import { damaged, damages, pick, position, spliced, tears } from "./mutations.ts";

const RUNS = new URL("../changes/version-1/runs/", import.meta.url);
const ENTRY = ".tfpx/000001.json";
const KINDS = "edit create delete set insert-element remove-element add-instance remove-instance".split(" ");
const WORDS = [
  ...KINDS,
  "main.tf",
  "state.json",
  "..",
  "alder",
  "cedar",
  "node_name",
  "disk",
  "disk[9].size",
  "t.n[0]",
];

const KEPT = "not the project's\n";
/** Where a change is sent in place of its first file, from the top of the repository. `link` leads to `../outside`. */
const DETOURS = ["../outside/kept", "../outside/new", "link/kept", "link/new/deeper", ".git/kept", ".git/hooks/new"];
const detour = fc.option(fc.record({ to: fc.constantFrom(...DETOURS), kind: fc.constantFrom("create", "delete") }), {
  freq: 2,
});
const harm = fc.record({
  sample: position,
  list: damages(WORDS),
  torn: tears,
  detour: fc.oneof(fc.constant(null), detour),
});

async function samples() {
  const runs = readdirSync(RUNS).map((name) => JSON.parse(readFileSync(new URL(name, RUNS), "utf8")));
  return Promise.all(runs.map(async (run) => ({ ...run, cluster: await clusterFor({ guests: run.guests }) })));
}

/** A new checkout in `scratch`, beside files that are not the project's. */
function checkout(scratch, { directory, flags, env, cluster }, files) {
  const [top, outside] = [join(scratch, "repository"), join(scratch, "outside")];
  for (const name of readdirSync(scratch)) rmSync(join(scratch, name), { recursive: true });
  writeTree(top, { ...files, ".git/kept": KEPT });
  writeTree(outside, { kept: KEPT });
  symlinkSync(outside, join(top, "link"));
  const cwd = join(top, directory);
  const connection = { TFPX_ENDPOINT: cluster.endpoint, TFPX_INSECURE: "1", TFPX_API_TOKEN: cluster.token };
  return {
    cwd,
    files: () => readTree(top),
    /** The document's text after the harm. If a guard failed, its paths would still reach only the scratch directory. */
    harmed(text, { list, torn, detour }) {
      const document = JSON.parse(text);
      if (detour) document.files[0] = { kind: detour.kind, path: relative(cwd, join(top, detour.to)), text: KEPT };
      const result = spliced(JSON.stringify(damaged(document, list)), torn);
      const paths = [parseJson(result)?.files].flat().map((file) => String(file?.path));
      fc.pre(paths.every((path) => resolve(cwd, path).startsWith(scratch)));
      return result;
    },
    async run(...words) {
      cluster.clearRecord();
      const result = await tfpx([...words, ...flags, "--state", "state.json"], { cwd, env: { ...env, ...connection } });
      expectOwnWords(result);
      expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
      expect(readdirSync(scratch).sort()).toEqual(["outside", "repository"]);
      for (const folder of [outside, join(top, ".git")]) {
        expect(readdirSync(folder)).toEqual(["kept"]);
        expect(readFileSync(join(folder, "kept"), "utf8")).toBe(KEPT);
      }
      return result;
    },
  };
}

/** A state's serial grows with each write. */
function comparable(files) {
  const plain = (path, text) => (path.endsWith("state.json") ? JSON.parse(text).resources : text);
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, plain(path, text)]));
}

async function checkSaved(scratch, sample, each) {
  const site = checkout(scratch, sample, sample.before);
  writeTree(site.cwd, { "saved.json": site.harmed(sample.saved, each) });
  const before = site.files();
  const { status } = await site.run("apply-patch", "saved.json");
  if (status !== 0) {
    expect(site.files()).toEqual(before);
    return "refused";
  }
  const undone = await site.run("undo");
  expect(undone.status, undone.output).toBe(0);
  expect(comparable(site.files())).toEqual(comparable(before));
  return "applied and undone";
}

async function checkEntry(scratch, sample, each, { isPending, written }) {
  // A run that is cut short has written some of its files.
  const reached = Object.entries(sample.written).slice(0, isPending ? written : undefined);
  const { [join(sample.directory, ENTRY)]: entry, ...others } = sample.journal;
  const site = checkout(scratch, sample, { ...sample.before, ...Object.fromEntries(reached), ...others });
  writeTree(site.cwd, { [`.tfpx/${isPending ? "pending" : "000001"}.json`]: site.harmed(entry, each) });
  const before = site.files();
  await site.run("undo", "--list");
  expect(site.files()).toEqual(before);
  const { status } = await site.run("undo");
  if (status !== 0 && !isPending) expect(site.files()).toEqual(before);
  expect(() => comparable(site.files())).not.toThrow();
  return `${isPending ? "pending" : "finished"} entry ${status === 0 ? "followed" : "refused"}`;
}

function property(check, more = fc.constant({})) {
  return async () => {
    const [all, scratch] = [await samples(), temporaryTree()];
    return [fc.tuple(harm, more), ([each, rest]) => check(scratch, pick(all, each.sample), each, rest)];
  };
}

/** Far quicker than a command, since nothing is evaluated or written, and each sample's checkout is made once. */
function readingProperty({ filesOf, textOf, name, read }) {
  return async () => {
    const sites = (await samples()).map((sample) => ({
      sample,
      ...checkout(temporaryTree(), sample, filesOf(sample)),
    }));
    async function check(each) {
      const { sample, cwd, harmed } = pick(sites, each.sample);
      writeTree(cwd, { [name]: harmed(textOf(sample), each) });
      const destination = atFile(cwd);
      const change = await read(destination).catch(orUserError);
      if (!change || change instanceof UserError) return "refused";
      for (const { path } of change.files) expect(relative(gitTop(cwd), path)).not.toMatch(/^(\.\.|\.git|link)(\/|$)/);
      const preview = previewChange(change, { relativeTo: cwd }).map(({ text }) => text);
      expect(preview).toEqual(preview.map(printable));
      return "read";
    }
    return [harm, check];
  };
}

export const SAVED_CHANGES = {
  "a damaged change is refused, or read as one inside the repository": {
    runs: 100,
    prepare: readingProperty({
      filesOf: ({ before }) => before,
      textOf: ({ saved }) => saved,
      name: "saved.json",
      read: (destination) => loadChange(join(destination.directory, "saved.json"), destination),
    }),
  },
  "a damaged change is refused whole, or made inside the repository and undone again": {
    runs: 6,
    prepare: property(checkSaved),
  },
};

export const JOURNAL_ENTRIES = {
  "a damaged entry is refused, or gives an undo inside the repository": {
    runs: 100,
    prepare: readingProperty({
      filesOf: ({ before, written, journal }) => ({ ...before, ...written, ...journal }),
      textOf: ({ journal, directory }) => journal[join(directory, ENTRY)],
      name: ENTRY,
      read: async (destination) => (await planUndo(destination))?.change,
    }),
  },
  "a damaged entry is refused, or followed inside the repository": {
    runs: 6,
    prepare: property(checkEntry, fc.record({ isPending: fc.boolean(), written: fc.nat(3) })),
  },
};
