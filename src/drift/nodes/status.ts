import type { Project } from "../../project/project.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { NodeStatus } from "./compare.ts";

export function statusOf(_: Project, status: NodeStatus): NodeStatus & { notices: readonly Diagnostic[] } {
  return { ...status, notices: status.diagnostics };
}
