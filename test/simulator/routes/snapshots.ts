import { failure } from "../errors.ts";
import { taskType } from "../tasks.ts";
import { startGuestTask, writableGuest } from "./guest-writes.ts";

function take(request) {
  const [guest, name] = [writableGuest(request, "VM.Snapshot"), request.params.snapname];
  return startGuestTask(request, taskType(guest, "snapshot"), () => {
    if (guest.snapshots?.includes(name)) throw failure(`snapshot name '${name}' already used`);
    guest.snapshots = [...(guest.snapshots ?? []), name];
    guest.snapshotConfigs = { ...guest.snapshotConfigs, [name]: { ...guest.config } };
    guest.config.parent = name;
  });
}

function remove(request) {
  const [guest, { name }] = [writableGuest(request, "VM.Snapshot"), request];
  return startGuestTask(request, taskType(guest, "delsnapshot"), () => {
    if (!guest.snapshots?.includes(name)) throw failure(`snapshot '${name}' does not exist`);
    guest.snapshots = guest.snapshots.filter((each) => each !== name);
    if (guest.config.parent !== name) return;
    if (guest.snapshots.length > 0) guest.config.parent = guest.snapshots.at(-1);
    else delete guest.config.parent;
  });
}

export const snapshotRoutes = {
  "POST /nodes/{node}/{type}/{vmid}/snapshot": take,
  "DELETE /nodes/{node}/{type}/{vmid}/snapshot/{name}": remove,
};
