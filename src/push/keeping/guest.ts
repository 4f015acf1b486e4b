import * as z from "zod/mini";
import type { RecordedGuest } from "../../project/keeping/record.ts";
import { kindName } from "../../project/matching.ts";
import type { PveClient } from "../../pve/client.ts";
import type { Guest } from "../../pve/cluster.ts";
import { isSlot, parseDrive } from "../../pve/drives.ts";
import { readGuestConfig, readHaMemberships } from "../../pve/guest-config.ts";
import { readIdentity } from "../../pve/guests.ts";
import { readGuestStatus } from "../../pve/migration.ts";
import type { ApiParameters, ApiPath } from "../../pve/session.ts";
import { poll, upidSchema, waitForTask } from "../../pve/tasks.ts";
import { UserError } from "../../support/errors.ts";

export const TASK_TIMEOUT_MS = 1_800_000;
const SHUTDOWN_SECONDS = 300;
/** Three rounds of the HA manager. */
const HA_TIMEOUT_MS = 30_000;

export type Config = Readonly<Record<string, string>>;

/** The key under which a config has a volume, attached or unused. */
export function keyOf(config: Config, volume: string): string | undefined {
  return Object.keys(config).find(
    (key) => (isSlot(key) || /^unused\d+$/.test(key)) && parseDrive(config[key] ?? "").volume === volume,
  );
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
    return (await this.isRunning()) || (await readHaMemberships(this.client)).get(this.vmid)?.state === "started";
  }

  /** Never by force, which could cost the data that is to be kept. Under HA the task only passes the wish on. */
  async shutDown(): Promise<void> {
    await this.task("post", ["status", "shutdown"], { timeout: SHUTDOWN_SECONDS });
    if (!(await this.reaches(false))) throw new UserError(`${this.name} did not shut down`, "Shut it down yourself.");
  }

  async start(): Promise<void> {
    if (await this.isRunning()) return;
    await this.task("post", ["status", "start"]);
    if (!(await this.reaches(true))) throw new UserError(`${this.name} did not start`, "Read its task log in PVE.");
  }

  private reaches(isRunning: boolean): Promise<true | undefined> {
    return poll(
      async () => (await this.isRunning()) === isRunning || undefined,
      SHUTDOWN_SECONDS * 1000 + HA_TIMEOUT_MS,
    );
  }

  private path(...below: ApiPath): ApiPath {
    return ["nodes", this.guest.node, this.guest.type, this.vmid, ...below];
  }
}
