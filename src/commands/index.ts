import type { CommandEntry } from "./command.ts";

/** The first words of commands that have two, with their summaries. */
export const GROUPS: ReadonlyMap<string, string> = new Map([
  ["disk", "Compare disks (diff), adopt the cluster's changes (patch) or carry out your own (push)"],
]);

function under(situation: string, entries: readonly Omit<CommandEntry, "situation">[]): CommandEntry[] {
  return entries.map((entry) => ({ ...entry, situation }));
}

/** In the order of `tfpx --help`. */
export const COMMANDS: readonly CommandEntry[] = [
  ...under("Every day", [
    {
      usage: "status [addresses..]",
      summary: "Show each guest's node in configuration, state and cluster",
      load: () => import("./status.ts"),
    },
    {
      usage: "diff [addresses..]",
      summary: "Show the nodes, disks and settings on which those three differ",
      load: () => import("./diff.ts"),
    },
    {
      usage: "sync [addresses..]",
      summary: "Adopt all that changed on the cluster, as one change",
      load: () => import("./sync.ts"),
    },
    {
      usage: "plan",
      summary: "Plan, and show what the apply would restart, revert or free",
      load: () => import("./plan.ts"),
    },
    {
      usage: "apply",
      summary: "Apply, and refuse to lose a guest or a disk unasked",
      load: () => import("./apply.ts"),
    },
  ]),
  ...under("A guest has moved, or should move", [
    {
      usage: "sync-nodes [addresses..]",
      summary: "Adopt the new nodes of guests that moved",
      load: () => import("./sync-nodes.ts"),
    },
    {
      usage: "push-nodes [addresses..]",
      summary: "Migrate guests to the nodes that the configuration names",
      load: () => import("./push-nodes.ts"),
    },
  ]),
  ...under("A disk was added, grown or removed", [
    {
      usage: "disk diff [addresses..]",
      summary: "Show each disk in configuration, state and cluster",
      load: () => import("./disk-diff.ts"),
    },
    {
      usage: "disk patch [addresses..]",
      summary: "Adopt disk changes that were made on the cluster",
      load: () => import("./disk-patch.ts"),
    },
    {
      usage: "disk push [addresses..]",
      summary: "Carry out the configuration's disk changes on running guests",
      load: () => import("./disk-push.ts"),
    },
  ]),
  ...under("State and configuration do not fit your guests", [
    {
      usage: "import",
      summary: "Bring existing guests under management",
      load: () => import("./import.ts"),
    },
    {
      usage: "relink [addresses..]",
      summary: "Join blocks to their guests after a refactor or a restore",
      load: () => import("./relink.ts"),
    },
    {
      usage: "convert",
      summary: "Rewrite a root module for another provider, keeping its guests",
      load: () => import("./convert.ts"),
    },
  ]),
  ...under("You create or destroy guests", [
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
      usage: "exec",
      summary: "Run any command behind the clone gate, for parallel clones",
      load: () => import("./exec.ts"),
    },
    {
      usage: "destroy",
      summary: "Destroy what the root module manages, behind the guard",
      load: () => import("./destroy.ts"),
    },
  ]),
  ...under("Before a commit, or in CI", [
    {
      usage: "check [paths..]",
      summary: "Find what would cost a guest, in the configuration or a plan",
      load: () => import("./check.ts"),
    },
    {
      usage: "hook <name> [paths..]",
      summary: "Run sync-nodes as a Git hook, on the files of a commit",
      load: () => import("./hook.ts"),
    },
    {
      usage: "apply-patch <file>",
      summary: "Make a change that was saved with --out",
      load: () => import("./apply-patch.ts"),
    },
  ]),
  ...under("Something went wrong", [
    {
      usage: "undo [number]",
      summary: "Reverse the last change that tfpx made to files and state",
      load: () => import("./undo.ts"),
    },
    {
      usage: "doctor",
      summary: "Test the binary, the state, the connection and its privileges",
      load: () => import("./doctor.ts"),
    },
    {
      usage: "explain [code]",
      summary: "Say what the code of a problem or a warning means",
      load: () => import("./explain.ts"),
    },
  ]),
  ...under("Setting up", [
    {
      usage: "init <template>",
      summary: "Copy modules, a Git hook or a CI job into this directory",
      load: () => import("./init.ts"),
    },
    {
      usage: "completion <shell>",
      summary: "Print the completions for bash, zsh or fish",
      load: async () => ({
        command: (await import("./completion.ts")).completing({ commands: COMMANDS, groups: GROUPS }),
      }),
    },
    {
      usage: "licenses",
      summary: "Print the licences of tfpx and of all that it contains",
      load: () => import("./licenses.ts"),
    },
  ]),
];
