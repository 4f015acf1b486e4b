import { expect, test } from "vitest";
import { BY_HAND, SHAPES } from "../importer/into/shapes.ts";
import { sides } from "../rewrite/settings/support.ts";
import { BPG, liveRoot, TEMPLATES } from "./support/index.ts";

for (const { provider, marked, into } of SHAPES) {
  test(`${provider.label}: --into leaves an empty plan, in which a later change shows`, async (context) => {
    const [before, after] = sides(marked);
    const root = await liveRoot(context, provider, { files: before, cluster: { guests: [...TEMPLATES, ...BY_HAND] } });
    await root.apply();
    root.cluster.clearRecord();
    const imported = [];
    for (const [vmid, address] of Object.entries(into)) {
      const { status, stdout, output } = await root.tfpx(["import", "--vmid", vmid, "--into", address, "--json"]);
      expect(status, output).toBe(0);
      expect(output).not.toMatch(/not-rehearsed|would-update/);
      imported.push(JSON.parse(stdout).imported[0].address);
    }
    const { actions, text } = await root.plan();
    expect(actions, text).toEqual({});
    expect(root.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    for (const [path, content] of Object.entries(after)) expect(root.read(path)).toBe(content);

    for (const { vmid } of BY_HAND) root.cluster.guest(vmid).config.memory = 3072;
    expect((await root.plan()).actions).toEqual(Object.fromEntries(imported.map((address) => [address, "update"])));
  });
}

test(`${BPG.label}: a guest that only the provider would update is declined`, async (context) => {
  const [{ marked, into }, [, container]] = [SHAPES[0], BY_HAND];
  const [files] = sides(marked);
  const guests = [...TEMPLATES, { ...container, config: { ...container.config, console: undefined } }];
  const root = await liveRoot(context, BPG, { files, cluster: { guests } });
  const { status, output } = await root.tfpx(["import", "--vmid", "250", "--into", into[250]]);
  expect([status, output]).toEqual([2, expect.stringContaining("the plan would update it, because of console")]);
  expect(root.read("containers.yaml")).toBe(files["containers.yaml"]);
});
