import type { Imported } from "../../importer/state-entries.ts";
import type { Skipped } from "../../importer/unmanaged.ts";
import { kindName } from "../../project/matching.ts";
import type { Guest } from "../../pve/cluster.ts";
import { groupBy } from "../../support/collections.ts";
import { counted, listed } from "../../support/text.ts";
import type { Terminal } from "./terminal.ts";

const REASONS: Readonly<Record<Skipped["reason"], string>> = {
  managed: "already in state",
  "awaits-apply": "with an import block that awaits apply",
  "has-block": "with a block but no state",
  template: "that --templates would include",
  "owned-elsewhere": "in the state of",
};

export function guestAsJson({ vmid, type, name, node, status, template = false, tags, pool }: Guest): object {
  return { vmid, type, name: name ?? null, node, status, template, tags, pool: pool ?? null };
}

export function importedAsJson({ guest, ...rest }: Imported): object {
  return { ...guestAsJson(guest), ...rest };
}

export function skippedAsJson({ guest, reason, address, owner }: Skipped): object {
  return { vmid: guest.vmid, reason, address: address ?? null, owner };
}

export function printUnmanaged(terminal: Terminal, guests: readonly Guest[]): void {
  if (guests.length === 0) {
    terminal.print("No guest is left to import.");
    return;
  }
  terminal.table(
    ["VMID", "TYPE", "NAME", "NODE", "STATUS", "POOL", "TAGS"],
    guests.map(({ vmid, type, name = "", node, status, template, pool = "", tags }) => [
      String(vmid),
      kindName(type),
      name,
      node,
      template ? "template" : status,
      pool,
      tags.join(";"),
    ]),
  );
  terminal.print(
    `\nThis state does not manage ${counted(guests.length, "guest")}. Import with --vmid, --name, --tag, --pool, --node or --all.`,
  );
}

export function printSkipped(terminal: Terminal, skipped: readonly Skipped[]): void {
  for (const [reason, group] of groupBy(skipped, ({ reason, owner }) => REASONS[reason] + (owner ? ` ${owner}` : ""))) {
    const vmids = listed(
      group.map(({ guest }) => String(guest.vmid)),
      10,
    );
    terminal.print({ text: `Skipped ${counted(group.length, "guest")} ${reason}: ${vmids}.`, style: "dim" });
  }
}

export function printImported(terminal: Terminal, imported: readonly Imported[]): void {
  if (imported.length === 0) return;
  const hasEvidence = imported.some(({ evidence }) => evidence);
  terminal.table(
    ["VMID", "NODE", "ADDRESS", ...(hasEvidence ? ["EVIDENCE"] : [])],
    imported.flatMap(({ guest, address, evidence, memberships = [] }) => [
      [String(guest.vmid), guest.node, address, ...(evidence ? [evidence] : [])],
      ...memberships.map((each) => ["", "", each]),
    ]),
  );
  terminal.print();
}
