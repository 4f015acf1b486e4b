import { setTimeout as delay } from "node:timers/promises";
import { drivesOf, isCloudInit, isTrue, parseProperties, storageIdOf } from "../drives.ts";
import { badParameter, failure } from "../errors.ts";
import { requireUnlocked } from "../guests.ts";
import { withLockProperty, withStorageLock } from "../locks.ts";
import { nodeNamed } from "../model.ts";
import { copyOnto } from "../operations/allocation.ts";
import { start, stop } from "../operations/power.ts";
import { isAvailableOn, requireVolume } from "../storage.ts";
import { startTask } from "../tasks.ts";
import { localDrivesOf, relocate, volumeDrivesOf } from "../volumes.ts";
import { permittedGuest } from "./guest-reads.ts";
import { startGuestTask, writableGuest } from "./guest-writes.ts";
import { sidOf } from "./ha.ts";

const devicesOf = (guest) =>
  Object.entries(guest.config)
    .filter(([key, value]) => /^(hostpci|usb|serial|parallel)\d+$/.test(key) && !/socket|spice/.test(value))
    .map(([key, value]) => ({ key, mapping: parseProperties(value, "host").mapping }));

const localIsosOf = (model, guest) =>
  drivesOf(guest.config).filter(
    ([, drive]) =>
      drive.media === "cdrom" &&
      drive.volume !== "none" &&
      !isCloudInit(drive) &&
      !model.storages.get(storageIdOf(drive.volume))?.shared,
  );

const storagesLacking = (model, guest, node) =>
  volumeDrivesOf(guest.config)
    .map(([, drive]) => storageIdOf(drive.volume))
    .filter((id) => !isAvailableOn(model.storages.get(id), node));

const devicesLacking = (model, guest, node) =>
  devicesOf(guest).flatMap(({ key, mapping }) => (mapping && !model.mappings.get(mapping)?.includes(node) ? key : []));

function preconditions(request) {
  const { model } = request;
  const guest = permittedGuest(request, "VM.Migrate");
  const others = [...model.nodes.keys()].filter((node) => node !== guest.node);
  const objections = others.map((node) => {
    const lacks = {
      unavailable_storages: storagesLacking(model, guest, node),
      "unavailable-resources": devicesLacking(model, guest, node),
    };
    return [node, Object.fromEntries(Object.entries(lacks).filter(([, names]) => names.length > 0))];
  });
  const mapped = devicesOf(guest).filter(({ mapping }) => mapping);
  const disks = [...localDrivesOf(model, guest), ...localIsosOf(model, guest)];
  return {
    running: Number(guest.status === "running"),
    allowed_nodes: objections.filter(([, lacks]) => Object.keys(lacks).length === 0).map(([node]) => node),
    not_allowed_nodes: Object.fromEntries(objections),
    local_disks: disks.map(([drivename, { volume, media }]) => ({
      drivename,
      volid: volume,
      cdrom: Number(media === "cdrom"),
    })),
    local_resources: devicesOf(guest).flatMap(({ key, mapping }) => (mapping ? [] : key)),
    "mapped-resources": mapped.map(({ key }) => key),
    "mapped-resource-info": Object.fromEntries(mapped.map(({ key, mapping }) => [key, { name: mapping }])),
  };
}

function checkRequest(model, guest, params) {
  if (params.target === guest.node) throw badParameter("target", "target is local node.");
  if (!nodeNamed(model, params.target).online) throw failure(`target node '${params.target}' is not online`);
  requireUnlocked(guest);
  if (guest.status !== "running" || isTrue(params.online)) return;
  if (guest.type === "qemu") throw failure("can't migrate running VM without --online");
  if (!isTrue(params.restart)) throw failure("can't migrate running container without --online or --restart");
}

/** What only the task finds out. */
function checkInTask(model, guest, params) {
  const isRunning = guest.status === "running";
  const [storage] =
    params.targetstorage || params["target-storage"] ? [] : storagesLacking(model, guest, params.target);
  if (storage) throw failure(`storage '${storage}' is not available on node '${params.target}'`);
  if (guest.type === "lxc") {
    if (isRunning && !isTrue(params.restart)) throw failure("lxc live migration is currently not implemented");
    return;
  }
  const isBound = devicesOf(guest).some(({ mapping }) => !mapping || isRunning);
  if (isBound || devicesLacking(model, guest, params.target).length > 0)
    throw failure("can't migrate VM which uses local devices");
  const needsFlag = isRunning && localDrivesOf(model, guest).length > 0 && !isTrue(params["with-local-disks"]);
  if (needsFlag || localIsosOf(model, guest).length > 0) throw failure("migration aborted");
}

async function transfer(model, guest, params) {
  const { target, targetstorage = params["target-storage"] } = params;
  const storage = targetstorage === "1" ? undefined : targetstorage;
  const volumes = localDrivesOf(model, guest).map(([, drive]) => requireVolume(model, guest.node, drive.volume));
  await model.duringMigration?.(guest);
  for (const { volid, size } of volumes) {
    await withStorageLock(model, target, storage ?? storageIdOf(volid), () => {});
    await copyOnto(model, target, storage ?? storageIdOf(volid), size);
  }
  for (const { volid } of volumes) await withStorageLock(model, guest.node, storageIdOf(volid), () => {});
  relocate(model, guest, target, storage);
}

function startMigration(request, guest, params) {
  const { model } = request;
  return startGuestTask(request, guest.type === "lxc" ? "vzmigrate" : "qmigrate", async (warn) => {
    checkInTask(model, guest, params);
    const restarts = guest.type === "lxc" && guest.status === "running";
    if (restarts) await stop(model, guest);
    try {
      await withLockProperty(guest, "migrate", () => transfer(model, guest, params));
    } finally {
      if (restarts) await start(model, guest, warn);
    }
  });
}

/** The manager acts in its next round, with flags of its own choice. A move that fails just returns to `started`. */
async function moveByHa(request, guest, target) {
  const { model } = request;
  await delay(model.haRoundMs ?? model.clock.milliseconds(10), undefined, { ref: false });
  const resource = model.ha.resources.get(guest.vmid);
  if (!resource || resource.target || guest.node === target) return;
  Object.assign(resource, { crmState: guest.type === "lxc" ? "relocate" : "migrate", target });
  const asManager = { model, user: { id: "root@pam" }, node: guest.node, type: guest.type, vmid: guest.vmid };
  const upid = startMigration(asManager, guest, { target, online: 1, restart: 1, "with-local-disks": 1 });
  await model.tasks.get(upid).ended;
  Object.assign(resource, { crmState: undefined, target: undefined });
}

function withCompanions(model, guest) {
  const sids = [...model.ha.rules.values()]
    .filter(({ type, affinity, disable }) => type === "resource-affinity" && affinity === "positive" && !disable)
    .map(({ resources }) => resources.split(","))
    .filter((members) => members.includes(sidOf(guest)))
    .flat();
  return [...model.guests.values()].filter((each) => each === guest || sids.includes(sidOf(each)));
}

function migrate(request) {
  const { model, params } = request;
  const guest = writableGuest(request, "VM.Migrate");
  checkRequest(model, guest, params);
  if ((model.ha.resources.get(guest.vmid) ?? { state: "ignored" }).state === "ignored")
    return startMigration(request, guest, params);
  return startTask(request, "hamigrate", guest.vmid, () => {
    for (const each of withCompanions(model, guest)) moveByHa(request, each, params.target);
  });
}

function network({ model, user, node }) {
  const maySee = model.major < 8 || ["SDN.Audit", "SDN.Use"].some((each) => user.can("/sdn/zones/localnetwork", each));
  return maySee ? nodeNamed(model, node).bridges.map((iface) => ({ iface, type: "bridge", active: 1 })) : [];
}

export const migrationRoutes = {
  "GET /nodes/{node}/(?<type>qemu)/{vmid}/migrate": preconditions,
  "POST /nodes/{node}/{type}/{vmid}/migrate": migrate,
  "GET /nodes/{node}/network": network,
};
