import { expect, test } from "vitest";
import { carryOut, diagnosticsIn, tfpxIn } from "./carry-out.ts";

/** The `cases` of every `*.cases.ts` here. README.md describes a case. */
export const CASES = Object.entries(import.meta.glob("./*.cases.ts", { eager: true })).flatMap(([path, { cases }]) =>
  cases.map((each) => ({ ...each, file: path.slice("./".length, -".cases.ts".length) })),
);

async function diagnose({ site, argv, env, address, about = /./ }, code) {
  const words = typeof argv === "function" ? await argv() : argv;
  const { stdout, stderr } = await tfpxIn(site, [...words, "--json"], { env });
  const all = diagnosticsIn(JSON.parse(stdout));
  const found = all.filter(
    (each) =>
      each.code === code && about.test(each.message ?? each.detail) && (!address || each.addresses.includes(address)),
  );
  return { words, all, found, error: JSON.parse(stdout).error, stderr, output: stdout + stderr };
}

const volumesOf = (cluster) =>
  cluster
    .guests()
    .flatMap(({ vmid, config }) =>
      Object.keys(config).flatMap((key) =>
        /^(scsi|virtio|sata|ide|mp)\d+$|^rootfs$/.test(key) ? `${vmid}/${key}` : [],
      ),
    );

/** Gives a function that lists the VMIDs destroyed, the volumes freed and the `VMID/slot` emptied from now on. */
function watchLosses({ cluster }) {
  if (!cluster) return () => [];
  const [destroyed, freed, slots] = [cluster.record.destroyed.length, cluster.record.freed.length, volumesOf(cluster)];
  return () => {
    const left = new Set(volumesOf(cluster));
    const emptied = slots.filter((slot) => !left.has(slot));
    return [...cluster.record.destroyed.slice(destroyed), ...cluster.record.freed.slice(freed), ...emptied];
  };
}

/** Follows the cure with this index in a world of its own, and gives all the cures that were offered. */
async function follow(context, { code, provoke, provider }, index) {
  const scene = await provoke(context, provider);
  const { site, env, byHand, programs, mayLose = [], afterwards } = scene;
  const before = await diagnose(scene, code);
  expect(before.found.length, `no ${code} in:\n${before.output}`).toBeGreaterThan(0);
  const { cures } = before.found[0];
  const cure = cures[index];
  expect(cure, `${code} has no cure ${index}`).toBeDefined();
  expect(cure.steps.length > 0 || !!byHand, `"${cure.text}" has no steps, so the case needs byHand`).toBe(true);
  // Most commands print for people on stderr beside their JSON. Those that do not write nothing, and can run again.
  const printed = before.stderr.includes(cure.text)
    ? before.stderr
    : (await tfpxIn(site, before.words, { env })).output.replace(/\n +/g, "\n");

  const changed = await byHand?.(cure, index);
  const next = { ...scene, ...(changed?.argv && { argv: changed.argv }), env: { ...env, ...changed?.env } };
  const losses = watchLosses(site);
  for (const { argv, status, output } of await carryOut(site, cure, { printed, env: next.env, programs })) {
    expect(scene.statuses ?? [0], `${argv.join(" ")}\n${output}`).toContain(status);
  }

  const after = await diagnose(next, code);
  expect(after.found, `after "${cure.text}"`).toEqual([]);
  expect(after.error).toBeUndefined();
  await afterwards?.(after.all, index);
  const isAskedFor = (loss) => mayLose.some((each) => new RegExp(`(^|\\D)${each}($|\\D)`).test(String(loss)));
  expect(losses().filter((loss) => !isAskedFor(loss))).toEqual([]);
  return cures;
}

export function testCures(cases) {
  for (const each of cases) {
    const title = [`${each.file}: ${each.code}`, each.name, each.provider?.label].filter(Boolean).join(", ");
    test(title, async (context) => {
      const [first = 0, ...chosen] = each.cures ?? [];
      const offered = await follow(context, each, first);
      const withSteps = offered.flatMap(({ steps }, index) => (index > 0 && steps.length > 0 ? index : []));
      for (const index of each.cures ? chosen : withSteps) await follow(context, each, index);
    });
  }
}
