// What happens to an applied configuration before anybody runs tfpx.
// An event gives a line that tells what it did, or nothing if it cannot happen in this world.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { nameOf } from "../simulator/guests.ts";
import { blockAddress, LAYOUTS, memberAddress, newMember, render } from "./configuration.ts";
import { randomFrom } from "./random.ts";

/** Neighbouring seeds share a layout, so that a short batch applies few of them. */
export const layoutOf = (seed) => Math.floor(seed / 4) % LAYOUTS;

const membersOf = ({ blocks }) => blocks.flatMap((block) => block.members.map((member) => ({ block, member })));

const isUp = (cluster, node) => cluster.node(node).online;

/** The members whose guest exists and can be reached. */
function reachable({ world: { cluster }, configuration }) {
  return membersOf(configuration).flatMap((each) => {
    const guest = cluster.guests().find(({ identity }) => identity === each.member.identity);
    return guest && isUp(cluster, guest.node) ? { ...each, guest } : [];
  });
}

const onGuest = (event) => (scene) => {
  const chosen = scene.random.pick(reachable(scene));
  return chosen && event({ ...scene, ...chosen, cluster: scene.world.cluster });
};

const onBlock = (shapes, event) => (scene) => {
  const block = scene.random.pick(scene.configuration.blocks.filter(({ shape }) => shapes.test(shape)));
  return block && event({ ...scene, block });
};

const ANY = /./;
const otherNode = ({ cluster, guest, random }) =>
  random.pick(cluster.nodes.filter((node) => node !== guest.node && isUp(cluster, node)));
const told = (guest) => `${nameOf(guest)} (${guest.vmid})`;

const EDITS = {
  memory: ({ cluster, guest }) => cluster.gui.set(guest.vmid, { memory: 3072 }),
  "new disk": ({ cluster, guest }) =>
    cluster.gui.set(guest.vmid, guest.type === "lxc" ? { mp1: "ceph:2,mp=/extra" } : { scsi2: "ceph:2" }),
  "larger disk": ({ cluster, guest }) =>
    cluster.gui.resize(guest.vmid, guest.type === "lxc" ? "rootfs" : "scsi0", "+4G"),
  async storage({ cluster: { gui }, guest: { vmid, type, config, status } }) {
    const key = type === "lxc" ? "rootfs" : "scsi0";
    if (status === "running") await gui.stop(vmid);
    await gui.moveDisk(vmid, key, config[key].startsWith("nas") ? "ceph" : "nas");
    await gui.start(vmid);
  },
  name: ({ cluster, guest }) =>
    cluster.gui.set(guest.vmid, { [guest.type === "lxc" ? "hostname" : "name"]: `${nameOf(guest)}-live` }),
};

const ON_THE_CLUSTER = {
  move: onGuest((scene) => {
    scene.cluster.move(scene.guest.vmid, otherNode(scene));
    return `${told(scene.guest)} to ${scene.guest.node}`;
  }),
  delete: onGuest(({ cluster, guest }) => {
    cluster.removeGuest(guest.vmid);
    return told(guest);
  }),
  restore: onGuest((scene) => {
    const { cluster, guest, random } = scene;
    const vmid = random.chance(0.75) ? guest.vmid + 250 : guest.vmid;
    const node = random.chance(0.5) ? guest.node : otherNode(scene);
    if (vmid !== guest.vmid) scene.intent.renumbered.add(scene.member.name);
    cluster.restoreGuest(guest.vmid, vmid, { node }).status = "running";
    return `${told(guest)} as ${vmid} on ${node}`;
  }),
  "reuse a VMID"({ world: { cluster }, configuration, random, intent }) {
    const { block, member } = random.pick(membersOf(configuration));
    const vmid = block.fixedIds ? member.vmid : member.firstVmid;
    if (!vmid || intent.strangers.has(cluster.guest(vmid)?.identity)) return undefined;
    if (cluster.guest(vmid)) cluster.removeGuest(vmid);
    const type = random.chance(0.8) ? block.type : random.pick(["qemu", "lxc"]);
    const node = random.pick([member.node, member.node, "cedar"].filter((name) => isUp(cluster, name)));
    const config = type === "lxc" ? { mp0: "ceph:50,mp=/srv" } : { scsi0: "ceph:8", scsi1: "ceph:50" };
    const stranger = cluster.addGuest({ vmid, type, node, name: `payroll-${vmid}`, config });
    intent.strangers.add(stranger.identity);
    return `${told(stranger)}, ${type} on ${node}`;
  },
  edit: onGuest(async (scene) => {
    // With its state lost and its name changed, nothing at all would tie a guest to its block.
    const kind = scene.random.pick(
      Object.keys(EDITS).filter((name) => name !== "name" || !scene.done.has("lose state")),
    );
    const line = `${kind} of ${told(scene.guest)}`;
    await EDITS[kind](scene);
    scene.done.add(`edit ${kind}`);
    return line;
  }),
  "kill a node"({ world: { cluster }, random, done }) {
    if (done.has("kill a node")) return undefined;
    const [node, failsOver] = [random.pick(["alder", "birch", "birch"]), random.chance(0.7)];
    if (failsOver) cluster.failOver(node);
    else cluster.setOffline(node);
    return `${node}, whose guests ${failsOver ? "fail over" : "stay"}`;
  },
};

/** The owner keeps a `moved` block pointing at the block that it is for. */
function relabel({ world, configuration, block }, label) {
  const from = blockAddress(world.provider, block);
  block.label = label;
  const to = blockAddress(world.provider, block);
  for (const move of configuration.moved) if (move.to === from) move.to = to;
  return { from, to };
}

function dropMember({ block, intent }, index) {
  const [member] = block.members.splice(index, 1);
  intent.mayLose.add(member.identity);
  return `${member.name} from ${block.label}`;
}

const BY_THE_OWNER = {
  rename: onBlock(ANY, (scene) => relabel(scene, `${scene.block.label}_new`).to),
  "re-key": onBlock(ANY, ({ block, random }) => {
    const shapes = { single: ["for_each", "count"], count: ["for_each"], for_each: ["count", "for_each"] };
    const shape = random.pick(shapes[block.shape] ?? ["module"]);
    if (shape === block.shape) for (const member of block.members) member.key += "2";
    block.shape = shape;
    return `${block.label}, now ${shape}`;
  }),
  reorder: onBlock(/count/, (scene) => {
    if (scene.block.members.length < 2) return undefined;
    if (scene.random.chance(0.4)) return `removes the first, ${dropMember(scene, 0)}`;
    scene.block.members.reverse();
    return `reverses ${scene.block.label}`;
  }),
  "copy a block": onBlock(ANY, ({ block, configuration: { blocks }, random }) => {
    const suffix = random.pick(["", `-copy${blocks.length}`]);
    const members = block.members.map(({ key, name, vmid, node }) => newMember(key, name + suffix, vmid, node));
    blocks.push({ ...block, label: `copy${blocks.length}`, members });
    return `${block.label} as ${blocks.at(-1).label}, with ${suffix ? "new" : "the same"} names`;
  }),
  async "change workspace"({ world, done }) {
    if (done.has("change workspace")) return undefined;
    await world.run("workspace", "new", "staging");
    return "staging";
  },
  "lose state"({ world, done }) {
    if (["lose state", "edit name", "change workspace"].some((name) => done.has(name))) return undefined;
    for (const name of ["terraform.tfstate", "terraform.tfstate.backup"]) {
      rmSync(join(world.directory, name), { force: true });
    }
    return "of the default workspace";
  },
  "import natively": onGuest(async ({ world, block, member, guest, done }) => {
    if (done.has("change workspace")) return undefined;
    const address = memberAddress(world.provider, block, member);
    const inTheWay = world.owners().filter((owner) => owner.address === address || owner.vmid === guest.vmid);
    if (inTheWay.length > 0) await world.run("state", "rm", ...inTheWay.map((owner) => owner.address));
    const id = [guest.node, ...(world.provider.name === "bpg" ? [] : [guest.type]), guest.vmid].join("/");
    await world.run("import", "-no-color", address, id);
    return `${id} to ${address}`;
  }),
};

export const MISHAPS = { ...ON_THE_CLUSTER, ...BY_THE_OWNER };

export const REQUESTS = {
  "remove a block": onBlock(ANY, ({ block, configuration, intent }) => {
    if (configuration.blocks.length < 2 || configuration.moved.length > 0) return undefined;
    configuration.blocks.splice(configuration.blocks.indexOf(block), 1);
    for (const { identity } of block.members) intent.mayLose.add(identity);
    return block.label;
  }),
  "remove a key": onBlock(/count|for_each|module/, (scene) => {
    const { block, random, done } = scene;
    // To add a member in the place of the last one of a list is to edit that one.
    if (block.members.length < 2 || done.has("add a guest")) return undefined;
    return dropMember(scene, block.shape === "count" ? -1 : random.pick([0, -1]));
  }),
  "add a guest": onBlock(ANY, ({ block, configuration, done }) => {
    if (done.has("add a guest") || (block.shape === "count" && done.has("remove a key"))) return undefined;
    const member = newMember("c", "cache", 501, "birch");
    if (block.shape === "single") configuration.blocks.push({ ...block, label: "cache", members: [member] });
    else block.members.push(member);
    return `cache, like ${block.label}`;
  }),
  "new template": onBlock(ANY, ({ block, intent }) => {
    block.hasNewTemplate = true;
    for (const { identity } of block.members) intent.mayLose.add(identity);
    return block.label;
  }),
  "change memory": onGuest(({ member }) => {
    member.memory += 2048;
    return member.name;
  }),
  "-replace": onGuest(({ member, intent }) => {
    member.isReplaced = true;
    intent.mayLose.add(member.identity);
    return member.name;
  }),
  taint: onGuest(async ({ world, guest, intent }) => {
    await world.run("taint", world.owners().find(({ vmid }) => vmid === guest.vmid).address);
    intent.mayLose.add(guest.identity);
    return nameOf(guest);
  }),
  "rename with a moved block": onBlock(ANY, (scene) => {
    if (scene.configuration.moved.length > 0 || !scene.block.members[0].identity) return undefined;
    scene.configuration.moved.push(relabel(scene, `${scene.block.label}_moved`));
    return scene.block.label;
  }),
};

/**
 * Lets the events of `seed` happen in an applied world, and gives what the owner meant by them.
 * One seed in four holds only requests. The rest hold one to three mishaps, some on top of a request.
 */
export async function playScenario(seed, world, configuration) {
  const random = randomFrom(`scenario ${seed}`);
  const intent = { mayLose: new Set(), strangers: new Set(), renumbered: new Set(), names: new Map(), events: [] };
  const scene = { world, configuration, random, intent, done: new Set() };
  for (const { member } of membersOf(configuration)) {
    const { identity, vmid } = world.cluster.guests().find((guest) => nameOf(guest) === member.name);
    Object.assign(member, { identity, firstVmid: vmid });
    intent.names.set(identity, member.name);
  }

  async function happen(events, count) {
    for (let left = count; left > 0; ) {
      const kind = random.pick(Object.keys(events));
      const line = await events[kind](scene);
      if (!line) continue;
      world.write(render(world.provider, configuration));
      scene.done.add(kind);
      intent.events.push({ kind, line });
      left--;
    }
  }

  const onlyRequests = seed % 4 === 0;
  await happen(REQUESTS, onlyRequests ? random.pick([1, 2]) : Number(random.chance(0.35)));
  if (!onlyRequests) await happen(MISHAPS, random.pick([1, 2, 3]));
  const members = membersOf(configuration).map(({ block, member }) => ({
    ...member,
    address: memberAddress(world.provider, block, member),
  }));
  return { ...intent, onlyRequests, members };
}
