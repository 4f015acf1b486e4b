import { UserError } from "../../support/errors.ts";
import type { GuestWrite, Parameters } from "./operations.ts";

/** A request that starts, stops or restarts a guest. A shutdown counts as a stop, and a reset as a reboot. */
export interface PowerRequest {
  readonly action: "start" | "stop" | "reboot";
  readonly node: string;
  readonly type: "qemu" | "lxc";
  readonly vmid: number;
}

/** What a client asks of a guest, before the cluster has heard of it. */
export interface GuestRequest extends Omit<PowerRequest, "action"> {
  readonly action: PowerRequest["action"] | GuestWrite["action"];
  /** For a clone, this is the new guest, while `node` is that of its source. */
  readonly vmid: number;
  readonly parameters: Parameters;
  /** Fires if the client hangs up or the gate closes. */
  readonly abandoned: AbortSignal;
}

/** The request waits until this resolves, and has no place in a queue meanwhile. If it rejects, nothing is sent. */
export type Hook = (request: GuestRequest) => Promise<void> | void;

const POWER_ACTIONS = new Map<string, PowerRequest["action"]>([
  ["start", "start"],
  ["stop", "stop"],
  ["shutdown", "stop"],
  ["reboot", "reboot"],
  ["reset", "reboot"],
]);

/** @param path Below `/api2/json`, without a query or a final slash. */
export function powerRequestOf(method: string, path: string): PowerRequest | undefined {
  const [, node, type, vmid, word = ""] = /^\/nodes\/([^/]+)\/(qemu|lxc)\/(\d+)\/status\/(\w+)$/.exec(path) ?? [];
  const action = method === "POST" ? POWER_ACTIONS.get(word) : undefined;
  if (!action || !node || (type !== "qemu" && type !== "lxc")) return undefined;
  return { action, node, type, vmid: Number(vmid) };
}

/** Any other fault of the gate lets a request through. That of a hook must not, since a hook guards a guest. */
export async function runHooks(hooks: readonly Hook[], request: GuestRequest): Promise<void> {
  try {
    for (const hook of hooks) await hook(request);
  } catch (error) {
    if (error instanceof UserError || request.abandoned.aborted) throw error;
    throw new UserError(
      `the gate met a fault (${error instanceof Error ? error.name : "unknown"}), and did not send the request to ${request.action} guest ${request.vmid}`,
      "Apply again, and please report this.",
    );
  }
}
