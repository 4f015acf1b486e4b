import { isAvailableOn, requireVolume, shelfOf, storageOn } from "../storage.ts";

function statusOf(storage, node) {
  const { id, type, content, shared, total, inactiveOn } = storage;
  const active = Number(!inactiveOn.includes(node));
  return {
    storage: id,
    type,
    content,
    shared: Number(shared),
    enabled: 1,
    active,
    total,
    used: total / 4,
    avail: total * 0.75,
  };
}

function definitionOf({ id, type, content, shared, nodes }) {
  return { storage: id, type, content, shared: shared ? 1 : undefined, nodes: nodes?.join(",") };
}

/** A guest's disk is shown only to someone who may configure that guest's disks. */
function maySee(user, storage, volume) {
  if (!volume.vmid || user.can(`/storage/${storage}`, "Datastore.Allocate")) return true;
  return user.can(`/vms/${volume.vmid}`, "VM.Config.Disk");
}

function content({ model, user, node, storage, params }) {
  return [...shelfOf(model, node, storage).values()]
    .filter((volume) => !params.vmid || volume.vmid === Number(params.vmid))
    .filter((volume) => (!params.content || volume.content === params.content) && maySee(user, storage, volume))
    .map(({ identity: _identity, data: _data, ...volume }) => ({ ...volume, ctime: 1750000000 }));
}

export const volidOf = ({ storage, volume }) => (volume.includes(":") ? volume : `${storage}:${volume}`);

function attributes(request) {
  const { model, user, node, storage } = request;
  const volume = requireVolume(model, node, volidOf(request));
  if (!maySee(user, storage, volume)) user.require(`/vms/${volume.vmid}`, "VM.Config.Disk");
  const path = `/mnt/pve/${volume.volid.replace(":", "/")}`;
  return { size: volume.size, used: Math.floor(volume.size / 4), format: volume.format, path };
}

const auditing = (handler) => (request) => {
  request.user.require(`/storage/${request.storage}`, "Datastore.Audit");
  return handler(request);
};

function visibleStorages({ model, user }) {
  return [...model.storages.values()].filter(({ id }) => user.can(`/storage/${id}`, "Datastore.Audit"));
}

export const storageRoutes = {
  "GET /storage": (request) => visibleStorages(request).map(definitionOf),
  "GET /storage/{storage}": auditing(({ model, via, storage }) =>
    definitionOf(model.storages.get(storage) ?? storageOn(model, via, storage)),
  ),
  "GET /nodes/{node}/storage": (request) =>
    visibleStorages(request)
      .filter((storage) => isAvailableOn(storage, request.node))
      .map((storage) => statusOf(storage, request.node)),
  "GET /nodes/{node}/storage/{storage}/status": auditing(({ model, node, storage }) =>
    statusOf(storageOn(model, node, storage), node),
  ),
  "GET /nodes/{node}/storage/{storage}/content": auditing(content),
  "GET /nodes/{node}/storage/{storage}/content/{volume}": auditing(attributes),
};
