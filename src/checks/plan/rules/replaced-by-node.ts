import { replacedBy } from "../../../providers/planned.ts";
import { type Finding, nameOf, type PlanRule, type Suspect, shellWord } from "../evidence.ts";

/** A clone block that shares the guest's node changes with it, and replaces a guest that would otherwise migrate. */
function isReplacedByNode({ action, change, type, found, planned }: Suspect): boolean {
  if (action !== "replace") return false;
  const isMoving = planned.node !== found?.node;
  return replacedBy(change).some((path) =>
    type.nodeArguments.some((argument) => path === argument || (isMoving && path.endsWith(argument))),
  );
}

function explain(suspect: Suspect): Omit<Finding, "rule"> {
  const { address, cluster, found, stored, planned } = suspect;
  const node = (found && cluster.guests.get(found.vmid)?.node) ?? found?.node;
  const destroyed = `${nameOf(suspect)} would be destroyed and created again`;
  const sync = `tfpx sync-nodes ${shellWord(address)}`;
  if (planned.node === undefined) {
    return {
      address,
      cause: `${destroyed}, because its node is not known until apply`,
      cure: `Make the node known at plan time, or run \`${sync}\` to pin it to ${node}.`,
    };
  }
  if (stored?.node === planned.node && node !== planned.node) {
    return {
      address,
      cause: `${destroyed}, because it has moved from ${planned.node} to ${node}`,
      cure: `Run \`${sync}\`.`,
    };
  }
  return {
    address,
    cause: `${destroyed}, because it is on ${node} and the configuration says ${planned.node}`,
    cure: `To keep it on ${node}, run \`${sync} --prefer cluster\`. To move it, migrate it in PVE and run \`${sync}\`.`,
  };
}

export const replacedByNode: PlanRule = {
  id: "replaced-by-node",
  summary: "a guest is replaced because of its node",
  check: ({ suspects }) => suspects.filter(isReplacedByNode).map(explain),
};
