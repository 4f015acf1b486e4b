import { isDeepStrictEqual } from "node:util";
import { withOptions } from "../../drift/disks/actions.ts";
import type { Comparison } from "../../drift/disks/compare.ts";
import { formatDrive, notedSize } from "../../pve/drives.ts";
import { type GuestDisks, readGuestDisks } from "../../pve/guest-disks.ts";
import type { ApiParameters } from "../../pve/session.ts";
import { formatSize } from "../../pve/sizes.ts";
import { upidSchema, waitForTask } from "../../pve/tasks.ts";
import { UserError } from "../../support/errors.ts";
import type { Step } from "./steps.ts";

const TASK_TIMEOUT_MS = 600_000;

/** Changes one guest. Each write carries the digest of the config that it was decided on. */
export class GuestWriter {
  private disks: GuestDisks;

  constructor(private readonly comparison: Comparison) {
    this.disks = comparison.disks;
  }

  private async send(action: "config" | "resize", parameters: ApiParameters): Promise<void> {
    const { client, live } = this.comparison;
    const path = ["nodes", live.node, live.type, live.vmid, action];
    // A VM's POST runs as a task, so a slow storage cannot outlast the request. Containers have only PUT.
    const method = action === "config" && live.type === "qemu" ? "post" : "put";
    const upid = await client[method](path, upidSchema, { ...parameters, digest: this.disks.digest });
    await waitForTask(client, upid, TASK_TIMEOUT_MS);
    this.disks = await readGuestDisks(client, live);
  }

  private async update(slot: string, step: Step & { kind: "update" }): Promise<void> {
    const { bytes, grows, options } = step;
    if (grows && bytes) await this.send("resize", { disk: slot, size: formatSize(bytes) });
    // The pending drive, if there is one: writing back the one in force would cancel the pending change.
    const { drive } = this.disks.slots.get(slot) ?? {};
    if (!drive || drive.volume !== step.slot.seen?.drive.volume) throw changedMeanwhile(slot);
    const wanted = withOptions(drive, {
      ...options,
      ...(bytes && bytes !== notedSize(drive) && { size: formatSize(bytes) }),
    });
    if (formatDrive(wanted) !== formatDrive(drive)) await this.send("config", { [slot]: formatDrive(wanted) });
  }

  async carryOut(step: Step): Promise<void> {
    const { slot, live } = step.slot;
    // An earlier step brought a new digest, which would also cover a change that somebody made just after it.
    if (!isDeepStrictEqual(this.disks.slots.get(slot), live)) throw changedMeanwhile(slot);
    if (step.kind === "attach") await this.send("config", { [slot]: formatDrive(step.drive) });
    else if (step.kind === "detach") await this.send("config", { delete: slot });
    else await this.update(slot, step);
  }
}

function changedMeanwhile(slot: string): UserError {
  return new UserError(
    `${slot} changed on the cluster while tfpx was at work`,
    "Check that the change is still wanted.",
  );
}
