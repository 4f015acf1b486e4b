import type { Configuration } from "../../../hcl/configuration/configuration.ts";
import { NULL, toPlain } from "../../../hcl/values.ts";
import { compareGuests } from "../../../project/matching.ts";
import type { PlannedGuest } from "../../../providers/planned.ts";

import { command, cure } from "../../../support/cure.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import type { Declares } from "../branches.ts";
import type { Evidence } from "../evidence.ts";

/** Another deployment's variable file may have the same addresses, but for guests with other names or VMIDs. */
function describesSameGuest({ instances }: Configuration, guest: PlannedGuest | undefined): boolean {
  const written = guest && instances.get(guest.address)?.arguments();
  if (!guest || !written) return false;
  const [vmid, name] = [guest.type.vmidArgument, guest.type.nameArgument].map((path) =>
    toPlain(written.get(path) ?? NULL),
  );
  const block = {
    kind: guest.type.kind,
    vmid: Number(vmid) > 0 ? Number(vmid) : undefined,
    name: name ? String(name) : undefined,
  };
  return compareGuests(block, { ...guest.stored, kind: block.kind }).verdict === "same";
}

/** Refuses a loss that looks like the owner's edit, if this run only lacks a variable file or a commit. */
export function refuseIfDeclaredElsewhere(
  address: string,
  loss: string,
  declares: Declares,
  evidence: Evidence,
): Diagnostic[] {
  const [file] =
    [...evidence.withUnusedVariableFiles()].find(
      ([, each]) =>
        declares(each) &&
        describesSameGuest(
          each,
          evidence.guests.find((guest) => guest.address === address),
        ),
    ) ?? [];
  if (file) {
    const message = `${loss}, but ${file} describes it as it is, and the plan was made without that file`;
    return [problem("variable-file-missing", address, message, `Plan again with -var-file=${file}.`)];
  }
  const branch = evidence.branchThatDeclares(declares);
  if (!branch) return [];
  const message = `${loss}, but no edit in this checkout asks for that: it lacks a commit of the branch ${branch}`;
  return [
    problem(
      "checkout-behind",
      address,
      message,
      cure`If that branch is what was last applied, run ${command("git", "merge", "--no-edit", branch)}, and plan again.`,
    ),
  ];
}
