import type { CommandEntry } from "./command.ts";

/** The first words of commands that have two, with their summaries. */
export const GROUPS: ReadonlyMap<string, string> = new Map([
  ["disk", "Compare disks (diff), adopt the cluster's changes (patch) or hot-plug your own (push)"],
]);

export const COMMANDS: readonly CommandEntry[] = [
  {
    usage: "status [addresses..]",
    summary: "Show each guest's node in configuration, state and cluster",
    load: () => import("./status.ts"),
  },
  {
    usage: "diff [addresses..]",
    summary: "Show each node, disk and setting on which configuration, state and cluster disagree",
    load: () => import("./diff.ts"),
  },
  {
    usage: "sync [addresses..]",
    summary: "Adopt all that changed on the cluster, as one change",
    load: () => import("./sync.ts"),
  },
  {
    usage: "sync-nodes [addresses..]",
    summary: "Follow guests that moved, so that the plan is empty",
    load: () => import("./sync-nodes.ts"),
  },
  {
    usage: "push-nodes [addresses..]",
    summary: "Migrate guests to the nodes that the configuration names",
    load: () => import("./push-nodes.ts"),
  },
  {
    usage: "disk diff [addresses..]",
    summary: "Show each disk in configuration, state, guest config and storage",
    load: () => import("./disk-diff.ts"),
  },
  {
    usage: "disk patch [addresses..]",
    summary: "Adopt disk changes that were made on the cluster",
    load: () => import("./disk-patch.ts"),
  },
  {
    usage: "disk push [addresses..]",
    summary: "Carry out disk changes from the configuration on the running guest",
    load: () => import("./disk-push.ts"),
  },
  {
    usage: "nodes",
    summary: "List the nodes that could take a new guest",
    load: () => import("./nodes.ts"),
  },
  {
    usage: "external <program>",
    summary: 'Answer a query of data "external": nodes, place or locate',
    load: () => import("./external.ts"),
  },
  {
    usage: "plan",
    summary: "Plan, and show what the apply would restart, revert or free",
    load: () => import("./plan.ts"),
  },
  {
    usage: "apply",
    summary: "Plan, guard against surprise destruction, and apply with parallel clones",
    load: () => import("./apply.ts"),
  },
  {
    usage: "destroy",
    summary: "Destroy what the root module manages, behind the guard",
    load: () => import("./destroy.ts"),
  },
  {
    usage: "exec",
    summary: "Run any command behind the clone gate",
    load: () => import("./exec.ts"),
  },
  {
    usage: "check [paths..]",
    summary: "Find what would cost a guest, in the configuration or in a saved plan",
    load: () => import("./check.ts"),
  },
  {
    usage: "hook <name> [paths..]",
    summary: "Run sync-nodes as a Git hook, on the files of a commit",
    load: () => import("./hook.ts"),
  },
  {
    usage: "import",
    summary: "Bring existing guests under management, writing nothing to the cluster",
    load: () => import("./import.ts"),
  },
  {
    usage: "relink [addresses..]",
    summary: "Join blocks to their guests after a refactor, a restore, an import or an upgrade",
    load: () => import("./relink.ts"),
  },
  {
    usage: "convert",
    summary: "Rewrite a root module for another provider, and hand its guests over",
    load: () => import("./convert.ts"),
  },
  {
    usage: "apply-patch <file>",
    summary: "Make a change that was saved with --out",
    load: () => import("./apply-patch.ts"),
  },
  {
    usage: "undo [number]",
    summary: "Reverse the last change",
    load: () => import("./undo.ts"),
  },
  {
    usage: "init <template>",
    summary: "Copy a template into this directory",
    load: () => import("./init.ts"),
  },
  {
    usage: "doctor",
    summary: "Test the binary, the state, the connection and its privileges",
    load: () => import("./doctor.ts"),
  },
  {
    usage: "completion <shell>",
    summary: "Print the completions for bash, zsh or fish",
    load: async () => ({
      command: (await import("./completion.ts")).completing({ commands: COMMANDS, groups: GROUPS }),
    }),
  },
];
