import { actionOf, managed, replacedBy } from "../../../providers/planned.ts";
import { providerOf } from "../../../providers/registry.ts";
import { nameOf, type PlanRule, shellWord } from "../evidence.ts";

export const replacedVolume: PlanRule = {
  id: "replaced-volume",
  summary: "a volume that is a resource of its own is replaced because its guest has moved",
  check: ({ plan, guests }) =>
    managed(plan.changes).flatMap((change) => {
      const holder = providerOf(change.type)?.idHolders.get(change.type);
      if (!holder || actionOf(change) !== "replace" || !replacedBy(change).includes(holder)) return [];
      const owner = guests.find((guest) => guest.change.after?.id && guest.change.after.id === change.after?.[holder]);
      const id = change.before?.[holder] ?? null;
      if (!owner?.found || owner.type.read({ ...owner.change.before, id })?.vmid !== owner.found.vmid) return [];
      return {
        address: change.address,
        cause: `its volume would be detached and an empty one put in its place, because ${nameOf(owner)} has moved`,
        cure: `Run \`tfpx sync-nodes ${shellWord(owner.address)}\`.`,
      };
    }),
};
