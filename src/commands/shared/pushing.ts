import type { Options } from "yargs";
import { type StepResult, tally } from "../../push/outcome.ts";
import { answersYes } from "../../support/answer.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { counted } from "../../support/text.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./diagnostics.ts";
import { WRITER_FLAGS } from "./flags.ts";
import type { Terminal } from "./terminal.ts";
import type { Delivery, Writer } from "./writing.ts";

export const PUSH_FLAGS = {
  yes: { type: "boolean", describe: "Do not ask" },
  "dry-run": { ...WRITER_FLAGS["dry-run"], describe: "Print the steps and change nothing" },
} satisfies Record<string, Options>;

export interface PushResult<Step> {
  readonly outcome: "nothing" | "dry-run" | "declined" | "refused" | "pushed" | "unknown";
  readonly results?: ReadonlyMap<Step, StepResult>;
  readonly written?: readonly Delivery[];
  readonly diagnostics: readonly Diagnostic[];
}

export const DECLINED = {
  outcome: "declined",
  diagnostics: [problem("not-approved", undefined, "nothing was changed", 'Answer "yes", or pass --yes.')],
} as const;

/**
 * Asks, and makes sure that state could record the steps: the cluster cannot be taken back if it then cannot.
 * The end of the input counts as no.
 */
export async function isApproved(
  steps: number,
  { terminal, destination }: Writer,
  io: Io,
  yes = false,
): Promise<boolean> {
  if (steps === 0) return true;
  const { store } = destination;
  if (!yes) {
    await store.backend.assertUnlocked();
    terminal.print(`Carry out ${counted(steps, "step")} on the cluster? Only "yes" goes ahead.`);
    if (!(await answersYes(io.stdin))) return false;
  }
  await store.backend.assertUnlocked();
  await store.assertUnchanged();
  return true;
}

export function outcomeOf(results: readonly StepResult[], written: readonly Delivery[]): PushResult<never>["outcome"] {
  const has = (wanted: StepResult["status"]): boolean => results.some(({ status }) => status === wanted);
  if (has("done") || written.some(({ outcome }) => outcome === "written")) return "pushed";
  return has("unknown") ? "unknown" : "nothing";
}

/** The end of a push: what became of the steps, what is left, the document of `--json`, and the exit status. */
export function reportPush<Step>(
  terminal: Terminal,
  steps: readonly Step[],
  describe: (step: Step) => object,
  { outcome, results, written = [], diagnostics: found }: PushResult<Step>,
  more: object = {},
): number {
  const ended = [...(results?.values() ?? [])];
  if (ended.some(({ status }) => status !== "done")) terminal.print(`Steps: ${tally(ended)}.`);
  if (ended.some(({ status }) => status === "done"))
    terminal.print(`${mention(tfpx("undo"))} does not revert the cluster.`);
  const all = [...found, ...written.flatMap(({ diagnostics }) => diagnostics)];
  // What was found before the steps is found again after them.
  const diagnostics = [...new Map(all.map((each) => [`${each.address} ${each.message}`, each])).values()];
  printDiagnostics(terminal, diagnostics);
  terminal.json({
    outcome,
    steps: steps.map((step) => {
      const status = results?.get(step)?.status ?? "not-started";
      return { ...describe(step), done: status === "done", status };
    }),
    files: [...new Set(written.flatMap(({ json }) => json.files))],
    diff: written.map(({ json }) => json.diff).join(""),
    ...more,
    ...diagnosticsAsJson(terminal, diagnostics),
  });
  const hasFailed = diagnostics.some(({ code }) => code === "push-failed" || code === "push-unrecorded");
  return hasFailed ? EXIT.error : exitStatusOf(diagnostics);
}
