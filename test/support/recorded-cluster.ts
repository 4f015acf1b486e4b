import { startCluster } from "../simulator/index.ts";

/** What tfpx can see of a cluster's guests and nodes, as plain data. */
export function describeCluster(cluster) {
  const guests = cluster.guests().map(({ vmid, type, node, config }) => {
    const { name, hostname, template, net0, smbios1 } = config;
    return { vmid, type, node, name: name ?? hostname, template: Number(template) === 1, config: { net0, smbios1 } };
  });
  return { guests, offline: cluster.nodes.filter((name) => !cluster.node(name).online) };
}

export async function restoreCluster({ guests, offline }) {
  const cluster = await startCluster({ guests });
  for (const node of offline) cluster.setOffline(node);
  return cluster;
}

/** What each forecast of `status` means in a plan. A failing one fails the whole plan. */
export function predictedPlan(guests) {
  if (guests.some(({ plan }) => plan === "fail-node-down")) return "fails";
  const actions = {
    migrate: "update",
    "migrate-node-down": "update",
    stuck: "update",
    duplicate: "create",
    "fail-to-move": "update",
  };
  const changing = guests.filter(({ plan }) => plan !== "nothing");
  return Object.fromEntries(changing.map(({ address, plan }) => [address, actions[plan] ?? plan]));
}
