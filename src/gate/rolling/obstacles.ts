// What cannot be applied a few guests at a time. It is all refused before anything is applied.
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { counted, listed } from "../../support/text.ts";
import { type ApplyArguments, isSet, optionValue } from "../apply/arguments.ts";
import { Dependencies, type Outlook, type Schedule } from "./schedule.ts";

/** The volumes that a guest loses when it is replaced or destroyed. */
export type FreedVolumes = ReadonlyMap<string, readonly string[]>;

export function refuseOptions(given: ApplyArguments): void {
  const refuse = (message: string, advice: string): never => {
    throw new UserError(message, advice, { code: "usage" });
  };
  if (given.savedPlan !== undefined)
    refuse(
      "a saved plan can only be applied whole, so --rolling cannot take one",
      `Run ${mention(tfpx("apply", "--rolling", "N"))} with the options that made the plan, and without the file.`,
    );
  if (isSet(given, "destroy"))
    refuse("no guest comes back from a destroy, so --rolling has none to wait for", "Leave out --rolling.");
  if (isSet(given, "refresh-only")) refuse("-refresh-only takes no guest down", "Leave out --rolling.");
  if (optionValue(given, "state-out") !== undefined)
    refuse("with -state-out, each step of --rolling would start from the old state", "Leave out -state-out.");
}

function leavingTogether(outlook: Outlook, { batches, leaving }: Schedule, limit: number): Diagnostic[] {
  const advice = "If it may go down together with others, pass --allow with its address.";
  if (leaving.length > limit) {
    const message = `the plan takes down ${counted(leaving.length, "running guest")} that tfpx cannot wait for, and --rolling allows ${limit}`;
    return leaving.map((address) =>
      problem("cannot-roll", address, message, [advice, "Or raise the number after --rolling."]),
    );
  }
  const dependencies = new Dependencies(outlook);
  const changing = batches.flatMap(({ guests, targets }) => (targets.length > 0 ? guests : []));
  return leaving.flatMap((address) => {
    const dependent = changing.find((guest) => dependencies.isBehind(address, guest));
    const message = `tfpx cannot wait for it to come back, and it would go down together with ${dependent}, which depends on its block`;
    return dependent
      ? problem("cannot-roll", address, message, [advice, "Or make its change in an apply of its own."])
      : [];
  });
}

/** The binary refuses a plan whose targets leave out a moved instance. */
function moves({ plan }: Outlook): Diagnostic[] {
  const message = "its address changes, and a plan with such a move cannot be applied in parts";
  const advice = cure`Run ${tfpx("apply", "-refresh-only")}, which records the move and changes no guest. Then run this again.`;
  return plan.changes.flatMap(({ address, previousAddress }) =>
    previousAddress ? problem("cannot-roll", address, message, advice) : [],
  );
}

/** PVE frees no volume while a linked clone rests on it, and the first clone would be gone by then. */
function basesInUse(outlook: Outlook, freed: FreedVolumes): Diagnostic[] {
  const owners = new Map([...freed].flatMap(([address, volumes]) => volumes.map((volume) => [volume, address])));
  const dependencies = new Dependencies(outlook);
  const clones = new Map<string, Set<string>>();
  for (const [volume, address] of owners) {
    const template = [...volume.matchAll(/\//g)].map(({ index }) => owners.get(volume.slice(0, index))).find(Boolean);
    if (template && dependencies.isBehind(template, address))
      clones.set(template, new Set(clones.get(template)).add(address));
  }
  return [...clones].map(([template, guests]) =>
    problem(
      "cannot-roll",
      template,
      `it would be destroyed with its first clone, but PVE keeps a template until all its linked clones are gone: ${listed([...guests])}`,
      "Keep this template until its clones have been replaced, and add the new one beside it.",
    ),
  );
}

export function obstaclesTo(outlook: Outlook, schedule: Schedule, limit: number, freed: FreedVolumes): Diagnostic[] {
  const isTargeted = !schedule.isWhole && schedule.batches.some(({ targets }) => targets.length > 0);
  return [
    ...leavingTogether(outlook, schedule, limit),
    ...(isTargeted ? [...moves(outlook), ...basesInUse(outlook, freed)] : []),
  ];
}
