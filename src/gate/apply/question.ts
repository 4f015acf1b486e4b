import { answersYes } from "../../support/answer.ts";
import type { Io } from "../../support/io.ts";
import { DEFAULT_WORKSPACE } from "../../terraform/workspaces.ts";

export interface Question {
  readonly mode: "normal" | "destroy" | "refresh-only";
  /** `OpenTofu` or `Terraform`. */
  readonly product: string;
  readonly workspace: string;
}

/** The words that `apply` itself uses, which people and their `expect` scripts look for. */
function textOf({ mode, product, workspace }: Question): string {
  const where = workspace === DEFAULT_WORKSPACE ? "" : ` in workspace "${workspace}"`;
  const lines = {
    normal: [
      `Do you want to perform these actions${where}?`,
      `${product} will perform the actions described above.`,
      "Only 'yes' will be accepted to approve.",
    ],
    destroy: [
      `Do you really want to destroy all resources${where}?`,
      `${product} will destroy all your managed infrastructure, as shown above.`,
      "There is no undo. Only 'yes' will be accepted to confirm.",
    ],
    "refresh-only": [
      `Would you like to update the ${product} state${where} to reflect these detected changes?`,
      `${product} will write these changes to the state without modifying any real infrastructure.`,
      "There is no undo. Only 'yes' will be accepted to confirm.",
    ],
  }[mode];
  return `\n${lines.join("\n  ")}\n\n  Enter a value: `;
}

/** The end of the input and an interrupt both count as no. */
export async function isApproved(question: Question, io: Io, interrupted: AbortSignal): Promise<boolean> {
  io.stdout.write(textOf(question));
  const isYes = await answersYes(io.stdin, interrupted);
  io.stdout.write("\n");
  return isYes;
}
