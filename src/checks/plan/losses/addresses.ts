// A guest that leaves one address while the plan gives its VMID or its name to another has not been removed.

import { NULL, toPlain } from "../../../hcl/values.ts";
import { identityOf } from "../../../project/clusters.ts";
import { compareGuests } from "../../../project/matching.ts";
import { movedBlocksCure, RELINK } from "../../../project/moved-blocks.ts";
import { addressInState } from "../../../providers/planned.ts";
import { groupBy } from "../../../support/collections.ts";
import { type Advice, type CommandStep, command, commandLine, cure, tfpx } from "../../../support/cure.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { listed } from "../../../support/text.ts";
import { withoutKeys } from "../../../terraform/address.ts";
import { instanceAt } from "../causes.ts";
import { type AffectedGuest, type Evidence, isCreated, isDestroyed, nameOf } from "../evidence.ts";

export interface AddressChange {
  /** Where state has the guest, and where the configuration now describes it. */
  readonly from: AffectedGuest;
  readonly to: AffectedGuest;
}

type Labels = Pick<AffectedGuest["planned"], "vmid" | "name">;

/** A way to recognise a guest at another address. `isLeaving` is for the old address. */
type Mark = (guest: AffectedGuest, labels: Labels, isLeaving: boolean) => string | number | undefined | false;

function hasLeftConfiguration({ change }: AffectedGuest): boolean {
  return !change.after;
}

function isUnlabelled({ action, planned }: AffectedGuest): boolean {
  return action === "create" && !planned.vmid && !planned.name;
}

/** The strongest first. A new guest with neither a VMID nor a known name can be any that leaves. */
const MARKS: readonly Mark[] = [
  (_guest, { name }) => name?.toLowerCase(),
  (_guest, { vmid }) => vmid,
  (guest, _labels, isLeaving) => (isLeaving ? hasLeftConfiguration(guest) : isUnlabelled(guest)) && guest.change.type,
];

function isAnotherGuest({ from, to }: AddressChange, isNameShared: boolean): boolean {
  const isSameBlock = withoutKeys(from.address) === withoutKeys(to.address);
  // Where several guests share a name, the name alone tells nothing.
  if (isNameShared && to.planned.vmid && to.planned.vmid !== from.stored?.vmid) return true;
  // One that is renamed in place makes room for its successor, and one key of a block is not another.
  return isSameBlock ? isUnlabelled(to) && !!from.stored?.name : from.action === "update" && to.action === "create";
}

export function addressChanges({ affected, guests }: Evidence): AddressChange[] {
  const checked = affected.filter(({ action, change }) => action !== "rebuild" && !change.isDeposed);
  const namesakes = groupBy(guests, ({ stored }) => stored?.name);
  const [moves, taken] = [new Map<AffectedGuest, AffectedGuest>(), new Set<AffectedGuest>()];
  for (const mark of MARKS) {
    /** Its mark on one side of the apply, unless it has the same on the other. */
    const changedMark = (guest: AffectedGuest, isLeaving: boolean): string | undefined => {
      const [old, next] = [guest.stored && mark(guest, guest.stored, true), mark(guest, guest.planned, false)];
      const own = isLeaving ? old : next;
      const isKept = old === next && (isLeaving || !!guest.found);
      return own && !isKept ? `${identityOf(guest.cluster)} ${guest.type.kind} ${own}` : undefined;
    };
    const heirs = groupBy(checked, (guest) => changedMark(guest, false));
    for (const from of checked.filter((guest) => guest.live && !moves.has(guest))) {
      const [key, isNameShared] = [changedMark(from, true), (namesakes.get(from.stored?.name)?.length ?? 0) > 1];
      const to =
        key &&
        heirs.get(key)?.find((to) => to !== from && !taken.has(to) && !isAnotherGuest({ from, to }, isNameShared));
      if (!to) continue;
      moves.set(from, to);
      taken.add(to);
    }
  }
  return [...moves].map(([from, to]) => ({ from, to }));
}

function keepsName({ from, to }: AddressChange): boolean {
  return !to.planned.name || from.stored?.name?.toLowerCase() === to.planned.name.toLowerCase();
}

/** Otherwise the guest would be replaced at its new address, and that would pass for the owner's edit. */
function keepsVmid({ from, to }: AddressChange, { evaluations }: Evidence): boolean {
  const written = instanceAt(evaluations.after(), to.address)?.argument(to.type.vmidArgument) ?? NULL;
  const isChosenByProvider = written.kind !== "unknown" && !(Number(toPlain(written)) > 0);
  return to.planned.vmid === from.stored?.vmid || (isChosenByProvider && (!to.planned.vmid || !isCreated(to)));
}

/** `relink` runs no plan, so it knows a block only by what the configuration says of its VMID or name. */
function isRelinkable(move: AddressChange, evidence: Evidence): boolean {
  const { address, type, planned } = move.to;
  const written = instanceAt(evidence.configuration, address)?.arguments();
  const isKnown = (path: string): boolean => !!toPlain(written?.get(path) ?? NULL);
  const isLabelled = (!!planned.vmid && isKnown(type.vmidArgument)) || isKnown(type.nameArgument);
  return isLabelled && keepsVmid(move, evidence) && keepsName(move);
}

function cureOfMove(move: AddressChange, evidence: Evidence): Advice {
  const { from, to } = move;
  const vmid = String(from.stored?.vmid);
  if (!keepsVmid(move, evidence))
    return `If it is the same guest, give ${to.address} the VMID ${vmid}, and plan again.`;
  const forget = command(...evidence.binary, "state", "rm", from.change.previousAddress ?? from.address);
  // A `moved` block cannot cross types.
  const keep =
    from.change.type === to.change.type
      ? movedBlocksCure(evidence.configuration, [{ from: from.address, to: to.address }])
      : cure`Run ${forget}, then ${tfpx("import", "--vmid", vmid, "--to", to.address)}.`;
  return keepsName(move)
    ? [isRelinkable(move, evidence) && RELINK, keep]
    : [`If ${to.address} is another guest, give it another VMID.`, cure`If it is the same guest, keep it. ${keep}`];
}

function explainMove(move: AddressChange, evidence: Evidence): Diagnostic {
  const { from, to } = move;
  const [kind, fate] = [from.type.kind, isDestroyed(from) ? "destroyed" : "left outside state"];
  const { evidence: why } = compareGuests(
    { kind, vmid: from.stored?.vmid, name: from.stored?.name },
    { kind, ...to.planned },
  );
  const likeness =
    keepsName(move) || to.planned.vmid !== from.stored?.vmid
      ? `and seems to be the same guest: ${why}`
      : `with the same VMID, but ${why}`;
  const message = `${nameOf(from)} would be ${fate}, while ${to.address} is created ${likeness}`;
  return problem("address-changed", from.address, message, cureOfMove(move, evidence));
}

/** An address of the same block that neither state nor the configuration has. */
function spareAddress(address: string, isUsed: (address: string) => boolean): string | undefined {
  const [, start, end] = /^(.*\[)\d+(\].*)$/.exec(address) ?? [];
  for (let index = 0; start; index++) if (!isUsed(start + index + end)) return start + index + end;
  return undefined;
}

/** Each `state mv` needs a free address, so a guest that is in the way first goes to a spare one. */
function stateMoves(moves: readonly AddressChange[], { resources, binary }: Evidence): CommandStep[] | undefined {
  const pending = new Map(moves.map(({ from, to }) => [from.address, to.address]));
  const occupied = new Set([...resources].flatMap(([address, { stored }]) => (stored ? address : [])));
  const moved = [...resources.values()].flatMap(({ change }) => (change.previousAddress ? change : []));
  const steps: CommandStep[] = [];
  const move = (from: string, to: string): void => {
    steps.push(command(...binary, "state", "mv", addressInState(from, moved), addressInState(to, moved)));
    occupied.add(to).delete(from);
    const destination = pending.get(from);
    pending.delete(from);
    if (destination && destination !== to) pending.set(to, destination);
  };
  while (pending.size > 0) {
    const free = [...pending].find(([, to]) => !occupied.has(to));
    const targets = [...pending.values()];
    const inTheWay = targets.find((to) => !pending.has(to)) ?? (targets[0] as string);
    const [from, to] = free ?? [inTheWay, spareAddress(inTheWay, (each) => occupied.has(each) || resources.has(each))];
    if (!to) return undefined;
    move(from, to);
  }
  return steps;
}

function explainShift(moves: readonly AddressChange[], evidence: Evidence): Diagnostic {
  const shifts = listed(
    moves.map(
      ({ from, to }) =>
        `the ${keepsName({ from, to }) ? "name" : "VMID"} of ${nameOf(from)} goes from ${from.address} to ${to.address}`,
    ),
  );
  const movers = new Set(moves.map(({ from }) => from));
  const dropped = moves.flatMap(({ to }) => (to.stored && !movers.has(to) ? nameOf(to) : []));
  const isSafe = moves.every(
    (move) => keepsVmid(move, evidence) && keepsName(move) && move.from.change.type === move.to.change.type,
  );
  const steps = isSafe ? stateMoves(moves, evidence) : undefined;
  const isRelinked = isSafe && moves.every((move) => isRelinkable(move, evidence));
  const sequel =
    dropped.length > 0 ? ` The next plan then destroys ${listed(dropped)}, which the list no longer has.` : "";
  const commands = steps?.map((step) => `\`${commandLine(step)}\``).join(", then ");
  const message = `guests would be overwritten with one another's settings, or destroyed, because a list has shifted: ${shifts}`;
  return problem("index-shifted", moves[0]?.from.address, message, [
    isRelinked && cure`To let state follow the new order, run ${tfpx("relink")}.${sequel}`,
    steps && {
      text: isRelinked
        ? `To do that by hand, run ${commands}.`
        : `To let state follow the new order, run ${commands}.${sequel}`,
      steps,
    },
    "To keep the old order, put the list back as it was, and add guests only at its end.",
    "For good, use for_each, and write out each guest's VMID as it is now.",
  ]);
}

export function explainAddressChanges(moves: readonly AddressChange[], evidence: Evidence): Diagnostic[] {
  const isPlainMove = ({ from, to }: AddressChange): boolean => hasLeftConfiguration(from) && !to.stored;
  const shifts = groupBy(
    moves.filter((move) => !isPlainMove(move)),
    ({ to }) => withoutKeys(to.address),
  );
  return [
    ...moves.filter(isPlainMove).map((move) => explainMove(move, evidence)),
    ...[...shifts.values()].map((group) => explainShift(group, evidence)),
  ];
}
