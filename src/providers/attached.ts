// Resources that are no guests, and yet name a node.
import type { JsonObject } from "../terraform/state.ts";

/** A resource that belongs to one guest, and names a node that changes when that guest moves. */
export interface AttachedType {
  readonly nodeArgument: string;
  /**
   * With `route`, the node is the guest's own, and only says where requests go. With `replica`, it is the target of a
   * replication job, which PVE turns round when the guest lands there.
   */
  readonly role: "route" | "replica";
  /** Undefined for an instance that belongs to no guest, such as a rule of the whole cluster. */
  read(attributes: JsonObject): Attachment | undefined;
}

export interface Attachment {
  readonly vmid: number;
  readonly node: string;
  /** The id of a replication job. */
  readonly job?: string;
}
