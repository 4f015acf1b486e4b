import { describeForecast } from "../../../drift/nodes/explain.ts";
import type { Instance } from "../../../hcl/configuration/instance.ts";
import { same, unknownsBehind } from "../../../hcl/evaluate/fingerprint.ts";
import { enrollingArgument, enrolsItself, migratingArgument } from "../../../providers/pitfalls.ts";
import { attributesOf, type ConfiguredGuest, type Fault, forecastAfterMove, placeOf, type Rule } from "../subject.ts";

/** Tells the guests that are under HA, by their own block or by a resource that has their VMID or refers to them. */
function haTest(resources: readonly Instance[]): (guest: ConfiguredGuest) => boolean {
  const ids = resources.flatMap((instance) => {
    const argument = enrollingArgument(instance.block.labels[0] ?? "", () => attributesOf(instance));
    return (argument && instance.argument(argument)) || [];
  });
  const vmids = new Set(ids.flatMap((id) => (id.kind === "string" ? id.value.replace(/^\w+:/, "") : [])));
  const unknowns = ids.flatMap(unknownsBehind);
  const referred = new Set(unknowns.map(({ label }) => label.replace(/\.\w+$/, "")));
  return ({ attributes, instance, type }) => {
    if (enrolsItself(attributes) || referred.has(instance.address)) return true;
    const vmid = instance.argument(type.vmidArgument);
    if (vmid?.kind === "unknown") return unknowns.some((each) => same(each, vmid));
    return vmids.has(String(attributes[type.vmidArgument]));
  };
}

/** A variable that was given no value is as fixed as one that was. */
function isFixed({ node, instance, nodeArgument }: ConfiguredGuest): boolean {
  const isWritten = node.kind === "unknown" ? node.blocker.cause === "missing" : node.kind === "known";
  return isWritten && !instance.ignores(nodeArgument);
}

function cureFor(guest: ConfiguredGuest): string {
  const { typeName, version, nodeArgument } = guest;
  const migrate = migratingArgument(typeName, version);
  const follow = "run `tfpx sync-nodes` after each failover and silence this finding";
  if (migrate) return `Set ${migrate} = true, or take its node from \`tfpx init placement\`, or ${follow}.`;
  return forecastAfterMove(guest, { isAccepted: true }) === "nothing"
    ? `Take its ${nodeArgument} from \`tfpx init placement\`, or ${follow}.`
    : `No setting prevents that: apply with \`tfpx apply\`, which refuses such a plan, ${follow}.`;
}

export const haFixedNode: Rule = {
  id: "ha-fixed-node",
  check({ resources, guests }): Fault[] {
    const isHa = haTest(resources);
    return guests
      .filter((guest) => isHa(guest) && isFixed(guest))
      .flatMap((guest) => {
        const forecast = forecastAfterMove(guest, { isAccepted: false });
        if (forecast !== "replace" && forecast !== "duplicate") return [];
        return {
          address: guest.instance.address,
          at: placeOf(guest.instance, [guest.nodeArgument]),
          message: `it is under HA but its node is fixed, so after a failover the plan would ${describeForecast(forecast)}`,
          nextStep: cureFor(guest),
        };
      });
  },
};
