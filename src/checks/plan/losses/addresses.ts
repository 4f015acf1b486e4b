// A guest that leaves one address while the plan gives its VMID or its name to another has not been removed.
import { NULL, toPlain } from "../../../hcl/values.ts";
import { compareGuests } from "../../../project/matching.ts";
import { movedBlocksCure } from "../../../project/moved-blocks.ts";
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

function keysOf({ type, cluster }: AffectedGuest, { vmid, name }: Labels = {}): string[] {
  const within = `${[cluster.name, ...cluster.nodes.keys()]} ${type.kind}`;
  return [name && `${within} named ${name.toLowerCase()}`, vmid && `${within} ${vmid}`].filter(
    (key) => typeof key === "string" && key !== "",
  ) as string[];
}

function hasLeftConfiguration({ change }: AffectedGuest): boolean {
  return !change.after;
}

/** With neither a VMID nor a name, nothing tells a new guest from an old one. */
function unlabelled(guest: AffectedGuest, labels: Labels | undefined): string[] {
  return labels && !labels.name ? [`${guest.change.type} without a name`] : [];
}

export function addressChanges({ affected, guests }: Evidence): AddressChange[] {
  const checked = affected.filter(({ action, change }) => action !== "rebuild" && !change.isDeposed);
  const gained = checked.flatMap((to) => {
    const kept = to.found ? keysOf(to, to.stored) : [];
    const keys = [
      ...keysOf(to, to.planned),
      ...(to.action === "create" && !to.planned.vmid ? unlabelled(to, to.planned) : []),
    ];
    return keys.filter((key) => !kept.includes(key)).map((key) => ({ key, to }));
  });
  const byKey = groupBy(gained, ({ key }) => key);
  const namesakes = groupBy(guests, ({ stored }) => stored?.name);
  const taken = new Set<AffectedGuest>();
  return checked.flatMap((from) => {
    if (!from.live || !from.stored) return [];
    const kept = keysOf(from, from.planned);
    const given = [...keysOf(from, from.stored), ...(hasLeftConfiguration(from) ? unlabelled(from, from.stored) : [])];
    // Where several guests share a name, the name alone tells nothing.
    const isNameShared = (namesakes.get(from.stored.name)?.length ?? 0) > 1;
    const isAnother = ({ planned }: AffectedGuest): boolean =>
      isNameShared && !!planned.vmid && planned.vmid !== from.stored?.vmid;
    const to = given
      .filter((key) => !kept.includes(key))
      .flatMap((key) => byKey.get(key) ?? [])
      .map((each) => each.to)
      .find((each) => each !== from && !taken.has(each) && !isAnother(each));
    if (to) taken.add(to);
    return to ? [{ from, to }] : [];
  });
}

/** Otherwise the guest would be replaced at its new address, and that would pass for the owner's edit. */
function keepsVmid({ from, to }: AddressChange, { evaluations }: Evidence): boolean {
  const written = instanceAt(evaluations.after(), to.address)?.argument(to.type.vmidArgument) ?? NULL;
  const isChosenByProvider = written.kind !== "unknown" && !(Number(toPlain(written)) > 0);
  return to.planned.vmid === from.stored?.vmid || (isChosenByProvider && (!to.planned.vmid || !isCreated(to)));
}

function cureOfMove(move: AddressChange, evidence: Evidence): Advice {
  const { from, to } = move;
  const vmid = String(from.stored?.vmid);
  if (!keepsVmid(move, evidence))
    return `If it is the same guest, give ${to.address} the VMID ${vmid}, and plan again.`;
  const ifNot = to.planned.vmid !== undefined && "If it is another guest, give it another VMID.";
  if (from.change.type === to.change.type)
    return [
      movedBlocksCure(evidence.configuration, [{ from: from.address, to: to.address }]),
      from.stored?.name !== to.planned.name && ifNot,
    ];
  // A `moved` block cannot cross these types.
  const forget = command(...evidence.binary, "state", "rm", from.address);
  return cure`Run ${forget}, then ${tfpx("import", "--vmid", vmid, "--to", to.address)}.`;
}

function explainMove(move: AddressChange, evidence: Evidence): Diagnostic {
  const { from, to } = move;
  const [kind, fate] = [from.type.kind, isDestroyed(from) ? "destroyed" : "left outside state"];
  const { evidence: why } = compareGuests(
    { kind, vmid: from.stored?.vmid, name: from.stored?.name },
    { kind, ...to.planned },
  );
  const message = `${nameOf(from)} would be ${fate}, while ${to.address} is created and seems to be the same guest: ${why}`;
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
  const steps: CommandStep[] = [];
  const move = (from: string, to: string): void => {
    steps.push(command(...binary, "state", "mv", from, to));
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
    moves.map(({ from, to }) => `${nameOf(from)} is ${from.address} in state and ${to.address} in the configuration`),
  );
  const movers = new Set(moves.map(({ from }) => from));
  const dropped = moves.flatMap(({ to }) => (to.stored && !movers.has(to) ? nameOf(to) : []));
  const isSafe = moves.every((move) => keepsVmid(move, evidence) && move.from.change.type === move.to.change.type);
  const steps = isSafe ? stateMoves(moves, evidence) : undefined;
  const sequel =
    dropped.length > 0 ? ` The next plan then destroys ${listed(dropped)}, which the list no longer has.` : "";
  const commands = steps?.map((step) => `\`${commandLine(step)}\``).join(", then ");
  const message = `guests would be overwritten with one another's settings, or destroyed, because their addresses have shifted: ${shifts}`;
  return problem("index-shifted", moves[0]?.from.address, message, [
    steps && { text: `To let state follow the new order, run ${commands}.${sequel}`, steps },
    "To keep the old order, put the list back as it was, and add guests only at its end. With for_each, order does not matter.",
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
