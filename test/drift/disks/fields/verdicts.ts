// Puts what an apply did into the words of `disk diff`, and compares the two.

/** The worst first. An apply that does several of these is named by the first. */
const EFFECTS =
  "replace share swap detach reslot fail hidden-detach recur move restart attach grow update nothing".split(" ");

/** `before` and `after` have each slot's volume: its identity, where it is, and its size. */
export function effectOf({ action, error, wentDown, before, after, nextAction, isDetachedLater }) {
  const olds = Object.entries(before);
  const identities = Object.values(after).map(({ identity }) => identity);
  const lost = olds.filter(([, { identity }]) => !identities.includes(identity));
  const differs = (key) => olds.some(([slot, old]) => after[slot] && after[slot][key] !== old[key]);
  const happened = {
    replace: action === "replace",
    fail: !!error,
    share: new Set(identities).size < identities.length,
    swap: lost.some(([slot]) => after[slot]),
    detach: lost.length > 0,
    reslot: olds.some(([slot]) => !after[slot]),
    "hidden-detach": isDetachedLater,
    recur: !!nextAction,
    move: differs("place"),
    restart: wentDown,
    attach: Object.keys(after).some((slot) => !before[slot]),
    grow: differs("size"),
    update: !!action,
    nothing: true,
  };
  return EFFECTS.find((effect) => happened[effect]);
}

function forecastOf({ disks }) {
  const said = disks.flatMap(({ differences }) =>
    differences.map(({ apply, alsoRestarts }) => (alsoRestarts ? "restart" : apply)),
  );
  if (said.includes(null)) return "unknown";
  return EFFECTS.find((effect) => said.includes(effect)) ?? "nothing";
}

/** @param guests From `disk diff --json`. */
export function faultsOf(runs, guests) {
  return Object.entries(runs).flatMap(([name, { address, outcome }]) => {
    const guest = guests.find((each) => each.address === address);
    const [said, did] = [guest ? forecastOf(guest) : "unread", effectOf(outcome)];
    return said === did ? [] : `${name}: forecast ${said}, real ${did}${outcome.error ? ` (${outcome.error})` : ""}`;
  });
}
