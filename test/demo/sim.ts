// The playground's `sim` command: what a failure, HA or a colleague in the PVE interface would do.
import { nameOf } from "../simulator/guests.ts";

export const SIM_HELP = `  sim list                      show the guests as PVE has them
  sim fail alder                a node dies, and HA recovers its guests elsewhere
  sim recover alder             the node comes back, empty
  sim migrate 111 cedar         someone migrates a guest
  sim set 101 memory=4096       someone changes settings, by their PVE keys
  sim resize 101 scsi0 20G      someone grows a disk
  sim restart 101               someone restarts a guest, so pending settings take effect
  sim create 160 wiki           someone makes a VM by hand
  sim restore 101 105           a guest is deleted, and its backup restored under another VMID`;

function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const line = (row) => row.map((cell, column) => String(cell).padEnd(widths[column])).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

function vmidIn(text) {
  if (!/^[1-9]\d{2,8}$/.test(text)) throw new Error(`${text} is not a VMID. Give a number from 100 up.`);
  return Number(text);
}

function actionsOn(cluster) {
  const isUp = (node) => cluster.node(node).online;
  const label = (vmid) => `${vmid} (${nameOf(cluster.guest(vmid))})`;
  function existing(text) {
    if (!cluster.guest(vmidIn(text))) throw new Error(`there is no guest ${text}. \`sim list\` shows them.`);
    return Number(text);
  }
  function known(node) {
    if (!cluster.nodes.includes(node)) throw new Error(`there is no node ${node}, only ${cluster.nodes.join(", ")}.`);
    return node;
  }
  const endpointNode = cluster.nodes.at(-1);

  return {
    list() {
      const guests = cluster.guests().sort((a, b) => a.vmid - b.vmid);
      const statusOf = ({ config, status }) => (Number(config.template) ? "template" : status);
      const rows = guests.map((guest) => [guest.vmid, nameOf(guest), guest.node, statusOf(guest)]);
      const down = cluster.nodes.filter((node) => !isUp(node)).map((node) => `${node} is down.`);
      return [table([["VMID", "NAME", "NODE", "STATUS"], ...rows]), ...down].join("\n");
    },
    fail(node) {
      if (known(node) === endpointNode) throw new Error(`tfpx talks to ${node}, so fail another node.`);
      const down = cluster.nodes.find((each) => !isUp(each));
      if (down) throw new Error(`${down} is down, and quorum needs two nodes. Run \`sim recover ${down}\` first.`);
      const to = cluster.nodes.find((each) => each !== node);
      const moved = cluster.failOver(node, { to }).map(label);
      return `${node} is down. ${moved.length > 0 ? `HA recovered ${moved.join(", ")} on ${to}.` : "It had no guests."}`;
    },
    recover(node) {
      cluster.setOnline(known(node));
      return `${node} is up.`;
    },
    migrate(vmid, node) {
      if (!isUp(known(node))) throw new Error(`${node} is down. Run \`sim recover ${node}\` first.`);
      cluster.move(existing(vmid), node);
      return `${label(existing(vmid))} is on ${node}.`;
    },
    async set(vmid, first, ...more) {
      const pairs = [first, ...more].map((word) => /^(\w+)=(.*)$/s.exec(word)?.slice(1));
      if (pairs.includes(undefined)) throw new Error("write each setting as KEY=VALUE, such as memory=4096.");
      await cluster.gui.set(existing(vmid), Object.fromEntries(pairs));
      const pending = Object.keys(cluster.guest(existing(vmid)).pending);
      return `Changed ${label(existing(vmid))}.${pending.length > 0 ? ` Pending until a restart: ${pending.join(", ")}.` : ""}`;
    },
    async resize(vmid, disk, size) {
      await cluster.gui.resize(existing(vmid), disk, size);
      return `Resized ${disk} of ${label(existing(vmid))}.`;
    },
    async restart(vmid) {
      await cluster.gui.restart(existing(vmid));
      return `Restarted ${label(existing(vmid))}.`;
    },
    create(vmid, name) {
      cluster.addGuest({ vmid: vmidIn(vmid), name, node: endpointNode });
      return `Made ${label(Number(vmid))} on ${endpointNode}.`;
    },
    restore(vmid, newid) {
      const old = label(existing(vmid));
      cluster.restoreGuest(existing(vmid), vmidIn(newid));
      return `Restored ${old} as ${newid}.`;
    },
  };
}

export function simFor(cluster) {
  const actions = new Map(Object.entries(actionsOn(cluster)));
  return ([name = "help", ...args]) => {
    if (/^(--)?help$/.test(name)) return SIM_HELP;
    const action = actions.get(name);
    const fits = name === "set" ? args.length >= action.length : args.length === action?.length;
    if (!fits) throw new Error(`write it as one of these:\n${SIM_HELP}`);
    return action(...args);
  };
}
