import type { Destination } from "../../changes/change-set.ts";
import type { ProjectOptions } from "../../project/project.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { WriterFlags } from "./flags.ts";
import type { Terminal } from "./terminal.ts";

export interface Writer {
  readonly flags: Partial<Pick<WriterFlags, "dryRun" | "out" | "verify">>;
  readonly options: ProjectOptions;
  readonly destination: Destination;
  readonly terminal: Terminal;
  /** More faults for `--verify` to look for in the plan that follows the change. */
  readonly inspect?: (plan: Plan) => readonly string[] | Promise<readonly string[]>;
}

export interface WriteResult {
  readonly outcome: "nothing" | "dry-run" | "saved" | "written" | "undone";
  readonly diagnostics: readonly Diagnostic[];
}
