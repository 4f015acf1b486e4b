import { drivesOf, isTrue } from "../drives.ts";
import { failure } from "../errors.ts";
import { isTemplate, labelOf } from "../guests.ts";
import { findVolume } from "../storage.ts";
import { volumeDrivesOf } from "../volumes.ts";
import { applyPending } from "./config.ts";
import { startFault } from "./hotplug.ts";

export function requireStartable(guest) {
  if (isTemplate(guest)) throw failure(`you can't start a ${guest.type === "lxc" ? "CT" : "vm"} if it's a template`);
  if (guest.status === "running") throw failure(`${labelOf(guest)} ${guest.vmid} already running`);
}

export async function start(model, guest, warn) {
  requireStartable(guest);
  await applyPending(model, guest);
  if (startFault(guest)) throw failure(startFault(guest));
  for (const [key, drive] of drivesOf(guest.config)) {
    if (key.startsWith("scsi") && isTrue(drive.iothread) && guest.config.scsihw !== "virtio-scsi-single") {
      warn("iothread is only valid with virtio disk or virtio-scsi-single controller, ignoring");
    }
  }
  await model.clock.sleep(model.clock.start);
  guest.status = "running";
  guest.firstBoot ??= Object.fromEntries(
    volumeDrivesOf(guest.config).map(([key, { volume }]) => [key, findVolume(model, guest.node, volume)?.identity]),
  );
  guest.agentReadyAt = performance.now() + model.clock.milliseconds(model.clock.agentDelay);
  (guest.wasStopped ? model.record.restarts : model.record.starts).push(guest.vmid);
}

export async function stop(model, guest) {
  if (guest.status !== "running") return;
  Object.assign(guest, { status: "stopped", qmpstatus: undefined, wasStopped: true });
  model.record.stops.push(guest.vmid);
  await applyPending(model, guest);
}

export async function restart(model, guest, warn) {
  await stop(model, guest);
  await start(model, guest, warn);
}
