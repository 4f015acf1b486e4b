import { expect, test } from "vitest";
import { disk } from "./stand-in.ts";
import { MISHAPS, sweep } from "./sweep.ts";

const CASES = Object.keys(MISHAPS).flatMap((mishap) => ["qemu", "lxc"].map((kind) => ({ kind, mishap })));

test.for(CASES)(
  "$kind: whichever write $mishap, no volume is lost and a second run finishes",
  async ({ kind, mishap }) => {
    expect(await sweep(kind, mishap)).toBeGreaterThan(15);
  },
);

test("the same with two volumes, which a kill leaves with different owners", async () => {
  const shape = {
    attributes: { disk: [disk("scsi0", 8), disk("scsi1", 32), disk("virtio3", 4, "nas")] },
    slots: ["scsi1", "virtio3"],
  };
  expect(await sweep("qemu", "is the last before a kill", { shape })).toBeGreaterThan(25);
});

test("the same without the gate, where a later run leaves a blank volume that the guest has run on", async () => {
  async function tidy({ cluster }, output) {
    if (!cluster.guest(101).config.unused0) return;
    expect(output).toContain("so that volume stays as unused0");
    await cluster.gui.set(101, { delete: "unused0" });
  }
  // If the provider dies too, nothing shows that the guest outside state is the one that it made.
  async function byHand({ cluster, isStored, apply }, message) {
    if (!cluster.guest(101) || isStored()) return;
    expect((await apply({ isGated: false })).output, message).toContain("duplicate-guest");
    cluster.removeGuest(101);
  }
  expect(await sweep("qemu", "is the last before a kill", { isGated: false, tidy, byHand })).toBeGreaterThan(15);
});
