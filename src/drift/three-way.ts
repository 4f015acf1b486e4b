/** Which of the configuration, state and the cluster changed a value. State is the common ancestor of the other two. */
export type ChangedSide = "none" | "state" | "cluster" | "configuration" | "conflict";

/** Each kind of field has its own way to tell whether two of its values agree. */
export interface Agreement {
  readonly configuredIsLive: boolean;
  readonly configuredIsStored: boolean;
  readonly storedIsLive: boolean;
}

/** The three-way rule. `state` means that only state is behind. */
export function changedSide({ configuredIsLive, configuredIsStored, storedIsLive }: Agreement): ChangedSide {
  if (configuredIsLive) return storedIsLive ? "none" : "state";
  if (configuredIsStored) return "cluster";
  return storedIsLive ? "configuration" : "conflict";
}

/** Whether the configuration is to be edited to say what the cluster has. */
export function followsCluster(side: string | undefined, prefersCluster = false): boolean {
  return side === "cluster" || (prefersCluster && (side === "configuration" || side === "conflict"));
}
