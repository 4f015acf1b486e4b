import { expect } from "vitest";
import { atWrite, expectNoLoss, expectWhole, guestNamed, holdersIn } from "./data.ts";
import { rebuildable } from "./stand-in.ts";

export const MISHAPS = {
  "is refused": () => ({ effect: { status: 500, reason: "injected" } }),
  "loses its reply": () => ({ effect: { status: 500, reason: "injected", carriedOut: true } }),
  "is the last before a kill": (site) => site.killing(),
};

/** Rebuilds one guest again and again, with a mishap at each write in turn, tfpx's or the provider's. Gives their number. */
export async function sweep(kind, mishap, { shape, stride = 1, ...how } = {}) {
  const site = await rebuildable(kind, shape);
  const { cluster, written } = site;
  for (let step = 1; ; step += stride) {
    const old = guestNamed(cluster, "db").identity;
    const { effect, revive } = MISHAPS[mishap](site);
    const fault = atWrite(cluster, step, effect);
    const first = await site.apply(how);
    fault.remove();
    revive?.();
    if (!fault.hit) return step - 1;
    const message = `${fault.hit}\n${first.output}`;
    expectNoLoss(cluster, written, message);
    if (holdersIn(cluster).length > 0) {
      expect(first.status, message).toBe(1);
      expect(
        (await site.json(["status"])).problems.map(({ code }) => code),
        message,
      ).toContain("volumes-held");
    }
    await how.byHand?.(site, message);
    const isReplaced = cluster.guests().some(({ identity }) => identity === old);
    const second = await site.apply({ ...how, isReplaced });
    const both = `${message}\nThe second run:\n${second.output}`;
    expect([second.status, site.isInState(), site.hasJournal()], both).toEqual([0, true, false]);
    expect(guestNamed(cluster, "db").identity, both).not.toBe(old);
    await how.tidy?.(site, both);
    expectWhole(cluster, written, { message: both });
  }
}
