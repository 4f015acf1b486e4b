import * as z from "zod/mini";
import type { RecordedGuest } from "../../project/keeping/record.ts";
import { kindName } from "../../project/matching.ts";
import type { PveClient } from "../../pve/client.ts";
import type { Guest } from "../../pve/cluster.ts";
import { holdsDrive, parseDrive } from "../../pve/drives.ts";
import { readGuestConfig, readHaProgress } from "../../pve/guest-config.ts";
import { readIdentity } from "../../pve/guests.ts";
import { readGuestStatus } from "../../pve/migration.ts";
import type { ApiParameters, ApiPath } from "../../pve/session.ts";
import { poll, upidSchema, waitForTask } from "../../pve/tasks.ts";
import { UserError } from "../../support/errors.ts";

export const TASK_TIMEOUT_MS = 1_800_000;
const SHUTDOWN_SECONDS = 300;
/** HA's manager and the node's own each take rounds of ten seconds. */
const HA_TIMEOUT_MS = 90_000;

export type Config = Readonly<Record<string, string>>;

/** The key under which a config has a volume, attached or unused. */
export function keyOf(config: Config, volume: string): string | undefined {
  return Object.keys(config).find((key) => holdsDrive(key) && parseDrive(config[key] ?? "").volume === volume);
}

/** One guest on the node where it was found, and the requests that keeping makes of it. */
export class GuestHandle {
  constructor(
    private readonly client: PveClient,
    readonly guest: Guest,
  ) {}

  get vmid(): number {
    return this.guest.vmid;
  }

  get name(): string {
    return `${kindName(this.guest.type)} ${this.vmid}`;
  }

  config(): Promise<Config> {
    return readGuestConfig(this.client, this.guest, { withPending: false });
  }

  async describe(): Promise<RecordedGuest> {
    const { name, hostname, boot } = await this.config();
    return {
      vmid: this.vmid,
      name: name ?? hostname,
      macs: [],
      ...(await readIdentity(this.client, this.guest)),
      boot,
    };
  }

  async set(parameters: ApiParameters): Promise<void> {
    await this.client.put(this.path("config"), z.unknown(), parameters);
  }

  async task(method: "post" | "put" | "delete", below: ApiPath, parameters?: ApiParameters): Promise<void> {
    await waitForTask(
      this.client,
      await this.client[method](this.path(...below), upidSchema, parameters),
      TASK_TIMEOUT_MS,
    );
  }

  async isRunning(): Promise<boolean> {
    return (await readGuestStatus(this.client, this.guest)).isRunning;
  }

  /** HA starts a stopped guest whose requested state is `started`. */
  async isMeantToRun(): Promise<boolean> {
    return (await this.isRunning()) || (await readHaProgress(this.client, this.vmid)).requested === "started";
  }

  /**
   * tfpx asks for no force, which could cost the data that is to be kept, though HA uses it once the time is up. Under
   * HA the task only queues the wish, and a guest that does not run may yet be started before that is read.
   */
  async shutDown(): Promise<void> {
    await poll(async () => (await this.haTakesRequests()) || undefined, HA_TIMEOUT_MS);
    await this.task("post", ["status", "shutdown"], { timeout: SHUTDOWN_SECONDS });
    if (!(await this.reaches(async () => (await this.haLeavesItOff()) && !(await this.isRunning()))))
      throw new UserError(`${this.name} did not shut down`, "Shut it down yourself.");
  }

  async start(): Promise<void> {
    if (await this.isRunning()) return;
    await this.task("post", ["status", "start"]);
    if (!(await this.reaches(() => this.isRunning())))
      throw new UserError(`${this.name} did not start`, "Read its task log in PVE.");
  }

  /** HA's manager drops a request for a guest that it is only just taking on. */
  private async haTakesRequests(): Promise<boolean> {
    const { requested, reached } = await readHaProgress(this.client, this.vmid);
    return requested !== "started" || reached === "started" || reached === "error";
  }

  private async haLeavesItOff(): Promise<boolean> {
    const { requested, reached = "" } = await readHaProgress(this.client, this.vmid);
    return reached === "error" || (requested !== "started" && !/^(started|request_)/.test(reached));
  }

  private reaches(holds: () => Promise<boolean>): Promise<true | undefined> {
    return poll(async () => (await holds()) || undefined, SHUTDOWN_SECONDS * 1000 + HA_TIMEOUT_MS);
  }

  private path(...below: ApiPath): ApiPath {
    return ["nodes", this.guest.node, this.guest.type, this.vmid, ...below];
  }
}
