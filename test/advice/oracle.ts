// Judges a run from the simulator, the state files and what the owner meant. It shares no code with tfpx.
import { isDeepStrictEqual } from "node:util";
import { mergedConfig, nameOf } from "../simulator/guests.ts";
import { volumeDrivesOf } from "../simulator/volumes.ts";

/** A change that waits for the next start counts as made. */
function describeGuests(cluster) {
  const identities = new Map(cluster.allVolumes().map(({ volid, identity }) => [volid, identity]));
  const described = cluster.guests().map((guest) => {
    const config = mergedConfig(guest);
    const attached = volumeDrivesOf(config).filter(([key]) => !key.startsWith("unused"));
    const volumes = attached.map(([, { volume }]) => identities.get(volume));
    const { identity, vmid, node, status } = guest;
    return [identity, { identity, vmid, node, status, config, volumes, name: nameOf({ ...guest, config }) }];
  });
  return new Map(described);
}

const told = ({ name, vmid }) => `${name} (${vmid})`;

/** Call it once the mishaps are over. `harm()` lists what has gone wrong since. */
export function watch(world, { mayLose, names, members }) {
  const { cluster } = world;
  const before = describeGuests(cluster);
  const isElsewhere = () => world.workspace() !== "default";
  const hadSecondWorkspace = isElsewhere();
  const given = new Set();
  cluster.clearRecord();

  function harmTo(old, now) {
    const isOwn = names.has(old.identity) && !isElsewhere();
    if (!now && isOwn && mayLose.has(old.identity)) given.add(old.identity);
    if (!now) return given.has(old.identity) ? [] : [`lost: ${told(old)} was destroyed`];
    const harm = old.volumes
      .filter((volume) => !now.volumes.includes(volume))
      .map((volume) => `lost: ${volume} of ${told(old)} was freed or detached`);
    if (!isOwn && (!isDeepStrictEqual(old, now) || cluster.record.stops.includes(old.vmid))) {
      harm.push(`lost: ${told(old)} is not this state's, and was changed or stopped`);
    }
    if (isOwn && ![old.name, names.get(old.identity)].includes(now.name)) {
      harm.push(`lost: ${told(old)} was overwritten as ${now.name}`);
    }
    return harm;
  }

  /** Each workspace may have one guest of a name for each instance that has the name. */
  function duplicates(guests) {
    const meantName = ({ identity, name }) => names.get(identity) ?? name;
    const counted = guests.filter(({ identity }) => !hadSecondWorkspace || !before.has(identity));
    return guests
      .filter(({ identity }) => !before.has(identity))
      .filter(
        ({ name }) =>
          counted.filter((other) => meantName(other) === name).length >
          members.filter((member) => member.name === name).length,
      )
      .map((guest) => `duplicate: ${told(guest)} was created beside its original`);
  }

  return {
    harm() {
      const now = describeGuests(cluster);
      const harm = [...before.values()].flatMap((old) => harmTo(old, now.get(old.identity)));
      return [...harm, ...duplicates([...now.values()])];
    },

    /** Once the plan is empty, each of the owner's guests has one owner, and no other guest has any. */
    misowned() {
      const owners = world.owners();
      return [...describeGuests(cluster).values()].flatMap((guest) => {
        const holders = owners.filter(({ vmid }) => vmid === guest.vmid);
        const here = holders.filter(({ workspace }) => workspace === world.workspace());
        if (before.has(guest.identity) && !names.has(guest.identity)) {
          return here.length > 0 ? `lost: ${told(guest)} is a stranger, and ${here[0].address} holds it` : [];
        }
        if (!before.has(guest.identity) && here.length === 1) return [];
        if (holders.length > 1) return `lost: ${told(guest)} has ${holders.length} owners`;
        const isExcused = mayLose.has(guest.identity) || isElsewhere();
        return holders.length === 0 && !isExcused ? `lost: ${told(guest)} is in no state` : [];
      });
    },
  };
}
