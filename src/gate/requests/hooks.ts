import { nextStepOf } from "../../support/cure.ts";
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

/** What a hook may ask for a write. A start, stop or reboot passes as it is. */
export interface Amendment {
  /** Parameters that are not sent. */
  readonly without?: readonly string[];
  /** Awaited, without a place in a queue, when the write has succeeded. The client sees its task run on, and fail if this does. */
  readonly afterwards?: () => Promise<void>;
}

/** The request waits until this resolves, and has no place in a queue meanwhile. If it rejects, nothing is sent. */
export type Hook = (
  request: GuestRequest,
) => Promise<Amendment | undefined> | Amendment | undefined | Promise<void> | void;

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
export async function runHooks(hooks: readonly Hook[], request: GuestRequest): Promise<Amendment[]> {
  try {
    const amendments: Amendment[] = [];
    for (const hook of hooks) amendments.push((await hook(request)) ?? {});
    return amendments;
  } catch (error) {
    if (error instanceof UserError || request.abandoned.aborted) throw error;
    throw new UserError(
      `the gate met a fault (${error instanceof Error ? error.name : "unknown"}), and did not send the request to ${request.action} guest ${request.vmid}`,
      "Apply again, and please report this.",
    );
  }
}

/** Resolves to the words of a failure. Those of a fault could quote a secret, so only its kind is given. */
export async function runAfterwards(amendments: readonly Amendment[]): Promise<string | undefined> {
  try {
    for (const { afterwards } of amendments) await afterwards?.();
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return `${error.message}. ${nextStepOf(error)}`;
    return `the gate met a fault (${error instanceof Error ? error.name : "unknown"}). Please report this.`;
  }
}
