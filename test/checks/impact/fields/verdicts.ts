// Compares a forecast with what an apply did.
const DOWN = ["restart", "stop", "replace", "destroy"];

const volumesOf = ({ details }, kind) =>
  details.flatMap(({ effect, volume }) => (effect === kind ? volume : [])).sort();

/**
 * @param forecast An element of `impact[]`.
 * @param outcome `{wentDown, started, migrated, freed, detached, reverts}`, from the simulator and the case.
 */
export function verdictOn(forecast, outcome) {
  const has = (...kinds) => kinds.some((kind) => forecast.effects.includes(kind));
  const isAlarm = has(...DOWN) && forecast.running !== false;
  const isGone = has("replace", "destroy");
  const reverts = forecast.details.find(({ effect }) => effect === "revert")?.settings ?? [];
  const pairs = {
    started: [has("start"), outcome.started],
    migrated: [has("migrate"), outcome.migrated],
    freed: [volumesOf(forecast, "free-volume"), outcome.freed],
    detached: [volumesOf(forecast, "detach-volume"), outcome.detached],
    reverts: [reverts, isGone ? [] : outcome.reverts],
  };
  const wrong = Object.entries(pairs).flatMap(([what, [said, seen]]) =>
    String(said) === String(seen) ? [] : `${what}: forecast ${JSON.stringify(said)}, was ${JSON.stringify(seen)}`,
  );
  return { isMissed: outcome.wentDown && !isAlarm, isFalseAlarm: isAlarm && !outcome.wentDown, wrong };
}
