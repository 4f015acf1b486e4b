import { describeForecast } from "../../../drift/nodes/explain.ts";
import { attributesOf } from "../../../hcl/block.ts";
import type { Instance } from "../../../hcl/configuration/instance.ts";
import { indentationAt, insertAt } from "../../../hcl/edit/structure.ts";
import { same, unknownsBehind } from "../../../hcl/evaluate/fingerprint.ts";
import { lineEndingOf } from "../../../hcl/source.ts";
import { enrollingArgument, isUnderHa, NOT_KNOWN } from "../../../providers/pitfalls.ts";
import { type Advice, cure, editing, mention, tfpx } from "../../../support/cure.ts";
import { warning } from "../../../support/diagnostic.ts";
import { type ConfiguredGuest, forecastAfterMove, type LintRule, placeOf } from "../subject.ts";

/** Tells the guests that are under HA, by their own block or by a resource that has their VMID or refers to them. */
function haTest(resources: readonly Instance[]): (guest: ConfiguredGuest) => boolean {
  const ids = resources.flatMap((instance) => {
    const argument = enrollingArgument(instance.resourceType, () => attributesOf(instance, NOT_KNOWN));
    return (argument && instance.argument(argument)) || [];
  });
  const vmids = new Set(ids.flatMap((id) => (id.kind === "string" ? id.value.replace(/^\w+:/, "") : [])));
  const unknowns = ids.flatMap(unknownsBehind);
  const referred = new Set(unknowns.map(({ label }) => label.replace(/\.\w+$/, "")));
  return ({ attributes, instance, type }) => {
    if (isUnderHa(type, attributes) || referred.has(instance.address)) return true;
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

const SILENCER = "# tfpx:ignore ha-fixed-node";

/** Letting the provider migrate is no cure: after a failover it would plan a migration to the node that died. */
function curesFor(guest: ConfiguredGuest): Advice {
  const { file, start } = guest.instance.block;
  const comment = insertAt(file, start, SILENCER + lineEndingOf(file) + indentationAt(file, start));
  return [
    cure`Run ${mention(tfpx("sync-nodes"))} after each failover, apply with ${mention(tfpx("apply"))}, which refuses such a plan, and put "${SILENCER}" above the block.${editing([comment])}`,
    forecastAfterMove(guest, { isAccepted: true }) === "nothing" &&
      cure`Or run ${tfpx("init", "placement")}, and take its ${guest.nodeArgument} from that module, which follows it.`,
  ];
}

/** A warning, since a fixed node is sound for whoever follows each failover, and it must not stop the commit that does. */
export const haFixedNode: LintRule = ({ resources, guests }) => {
  const isHa = haTest(resources);
  return guests
    .filter((guest) => isHa(guest) && isFixed(guest))
    .flatMap((guest) => {
      const forecast = forecastAfterMove(guest, { isAccepted: false });
      if (forecast !== "replace" && forecast !== "duplicate") return [];
      return warning(
        "ha-fixed-node",
        guest.instance.address,
        `it is under HA but its node is fixed, so after a failover the plan would ${describeForecast(forecast)}`,
        curesFor(guest),
        placeOf(guest.instance, [guest.nodeArgument]),
      );
    });
};
