// Every code that tfpx prints. They are stable: scripts, `--skip` and comments name them.

/** Each has a cure, and a case in test/cures/ that runs it. */
export const CURED_CODES = [
  // The configuration alone
  "clone-source-node",
  "disk-format",
  "disk-order",
  "duplicate-vmid",
  "file-shares-node",
  "ha-fixed-node",
  "ignored-node",
  "iothread-controller",
  "module-not-installed",
  "query-secret",
  "stale-pin",
  "unchecked-type",
  "unreadable-file",
  // Reaching the state and the cluster
  "cluster-not-asked",
  "no-quorum",
  "not-compared",
  "not-initialised",
  "state-not-read",
  // Which guest a block or a state entry means
  "address-changed",
  "ambiguous",
  "gone",
  "hidden",
  "in-transit",
  "moved-before-import",
  "not-configured",
  "not-in-state",
  "owned-elsewhere",
  "state-unreadable",
  "unconfirmed",
  "vmid-reused",
  "vmid-taken",
  // Nodes
  "conflict",
  "bridge-unchecked",
  "deliberate-move",
  "file-node-down",
  "file-replaces-guests",
  "left-behind",
  "needs-node",
  "needs-restart",
  "no-such-node",
  "node-down",
  "node-drift",
  "node-unknown",
  "pin-hides-value",
  "reads-placed-node",
  "state-behind",
  "stranded-file",
  "stranded-template",
  "unpinned",
  // Disks
  "disk-appended",
  "disk-behind",
  "disk-dropped",
  "disk-foreign",
  "disk-inserted",
  "disk-larger",
  "disk-leftover",
  "disk-missing",
  "disk-occupied",
  "disk-option",
  "disk-placement",
  "disk-shifted",
  "disk-smaller",
  "disk-spelling",
  "disk-stale",
  "disk-undeclared",
  "disk-unrecorded",
  "not-approved",
  "push-declined",
  "push-failed",
  "push-unrecorded",
  "restart-needed",
  "sizes-unread",
  "unread",
  // Settings
  "setting-conflict",
  "setting-drift",
  "setting-not-adopted",
  "settings-unread",
  // Making a change
  "changed-meanwhile",
  "disks-changed-again",
  "lock-left",
  "moved-again",
  "no-safe-edit",
  "proof-failed",
  "settings-changed-again",
  "side-effects",
  "unfinished-change",
  // Import
  "no-match",
  "old-provider",
  "state-incomplete",
  "unknown-argument",
  "unreadable",
  "would-change",
  "would-replace",
  "convert-would-change",
  "not-convertible",
  // The guard
  "blank-volume",
  "cannot-create",
  "cannot-migrate",
  "cannot-rebuild",
  "checkout-behind",
  "dependent-replaced",
  "detached-disk",
  "duplicate-guest",
  "forgotten-guest",
  "index-shifted",
  "leaves-ha",
  "loses-firewall",
  "migrates-guest",
  "node-in-maintenance",
  "removed-by-input",
  "replaced-after-import",
  "replaced-by-disks",
  "replaced-by-drift",
  "replaced-by-file",
  "replaced-by-input",
  "replaced-by-node",
  "replaced-by-trigger",
  "replaced-volume",
  "restarts-guest",
  "shared-volume",
  "stale-plan",
  "variable-file-missing",
  "volumes-held",
  "cannot-keep-data",
  "cannot-roll",
  // The doctor's checks
  "api",
  "binary",
  "configuration",
  "gate",
  "login",
  "privileges",
  "provider",
  "quorum",
  "settings",
  "state",
  "tls",
] as const;

/** Each reports a fact, with at most a caution such as "Read the plan". The types give it no steps. */
export type CautionCode =
  | "backend"
  | "credentials"
  | "endpoint"
  | "headers"
  | "proxy"
  | "unmatched-allow"
  | "holder-unread"
  | "boots-on-blank-disk"
  | "blank-volume-left"
  | "keeping-failed"
  | "guest-down"
  | "plan-changed"
  | "rolling-unfinished"
  | "disk-argument"
  | "convert-environment"
  | "converted-differently"
  | "drift-stored"
  | "first-update"
  | "floats-too"
  | "id-changes"
  | "ignored"
  | "name-differs"
  | "namesake"
  | "no-block"
  | "not-expressed"
  | "not-rehearsed"
  | "other-changes"
  | "replication-flipped"
  | "unknown-action"
  | "verify-failed"
  | "would-update";

/** The doctor prints `not-gated` as its check `gate`. The others stand for many errors, each with its own advice. */
type GeneralCode = "not-gated" | "error" | "usage" | "bug";

export type Code = (typeof CURED_CODES)[number] | CautionCode | GeneralCode;
