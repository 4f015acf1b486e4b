import { expect } from "vitest";

export const isWrite = ({ method }) => method !== "GET";

/** Writes on each `[vmid, slot]`, and gives what tells those volumes from all others. */
export function writeData(cluster, places) {
  return places.map(([vmid, slot]) => {
    const volume = Object.assign(cluster.volumeOf(vmid, slot), { data: `the data of ${vmid} in ${slot}` });
    const { name, hostname } = cluster.guest(vmid).config;
    return { name: name ?? hostname, slot, identity: volume.identity, data: volume.data };
  });
}

export function guestNamed(cluster, name) {
  const guests = cluster.guests().filter(({ config }) => (config.name ?? config.hostname) === name);
  expect(guests.length, `guests named ${name}`).toBe(1);
  return guests[0];
}

export function expectNoLoss(cluster, written, message) {
  const found = written.map(({ identity }) => cluster.allVolumes().find((each) => each.identity === identity)?.data);
  expect(found, message).toEqual(written.map(({ data }) => data));
}

export const holdersIn = (cluster) =>
  cluster.guests().filter(({ config }) => /^tfpx-holder/.test(config.name ?? config.hostname));

/** Each volume is in its slot and owned by its guest, which has nothing pending, and nothing else is left. */
export function expectWhole(cluster, written, { status = "running", message } = {}) {
  for (const { name, slot, identity, data } of written) {
    const guest = guestNamed(cluster, name);
    expect(cluster.volumeOf(guest.vmid, slot), message).toMatchObject({ identity, data, vmid: guest.vmid });
    expect([guest.status, guest.pending, [...guest.pendingDeletes]], message).toEqual([status, {}, []]);
  }
  const attached = cluster
    .guests()
    .flatMap(({ config }) => Object.entries(config).filter(([key]) => !key.startsWith("unused")))
    .map(([, value]) => String(value).split(",")[0]);
  const strays = cluster.allVolumes().filter(({ vmid, volid }) => vmid && !attached.includes(volid));
  expect([holdersIn(cluster), strays], message).toEqual([[], []]);
}

/** Gives the `step`th write from now on this effect. `hit` is that request, once it has come. */
export function atWrite(cluster, step, effect) {
  const fault = { hit: undefined };
  let count = 0;
  function when(request) {
    if (!isWrite(request) || ++count !== step) return false;
    fault.hit = `write ${step}: ${request.method} ${request.path} ${Object.keys(request.params)}`;
    return true;
  }
  return Object.assign(fault, { remove: cluster.inject({ when, times: 1, ...effect }) });
}
