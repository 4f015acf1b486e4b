import { describeBlock, drawConfiguration } from "./configuration.ts";
import { followAdvice } from "./driver.ts";
import { layoutOf, playScenario } from "./scenario.ts";

const FAULTS = ["lost", "duplicate", "circle", "false refusal", "disagreement", "crash"];

/** A run that holds only what the owner asked for must also get there. */
export const isFault = ({ outcome, onlyRequests }) =>
  onlyRequests ? outcome !== "empty plan" : FAULTS.includes(outcome);

/** One run, in a world where the seed's layout has been applied. `story` tells all that happened. */
export async function runSeed(seed, world) {
  const configuration = drawConfiguration(layoutOf(seed));
  const lines = [`${world.provider.label}, seed ${seed}: ${configuration.blocks.map(describeBlock).join(" and ")}`];
  const result = { seed, events: [], refusals: [], declined: [] };
  try {
    const intent = await playScenario(seed, world, configuration);
    lines.push(...intent.events.map(({ kind, line }) => `! ${kind}: ${line}`));
    Object.assign(result, { onlyRequests: intent.onlyRequests, events: intent.events.map(({ kind }) => kind) });
    Object.assign(result, await followAdvice(world, intent, (line) => lines.push(line)));
  } catch (error) {
    Object.assign(result, { outcome: "crash", detail: error.stack });
  }
  return { ...result, story: [...lines, `= ${result.outcome} ${result.detail}`].join("\n") };
}

function countsOf(list) {
  const counts = [...new Set(list)].map((item) => [item, list.filter((other) => other === item).length]);
  return counts.sort((a, b) => b[1] - a[1]).map(([item, count]) => `\n      ${count} ${item}`);
}

export function tally(label, results) {
  const having = (outcome) => results.filter((result) => result.outcome === outcome);
  const section = (title, list) => `${title}: ${list.length}${countsOf(list).join("")}`;
  const requests = results.filter(({ onlyRequests }) => onlyRequests);
  return [
    `${label}: ${results.length} runs, of which ${requests.length} held only what the owner asked for`,
    `empty plan: ${having("empty plan").length}`,
    section(
      "stopped for a person",
      having("stopped").map(({ detail }) => detail),
    ),
    ...[...new Set([...FAULTS, "duplicate after a warning"])].map(
      (fault) =>
        `${fault}: ${having(fault).length} ${having(fault)
          .map(({ seed }) => `#${seed}`)
          .join(" ")}`,
    ),
    section(
      "refusals",
      results.flatMap(({ refusals }) => refusals),
    ),
    section(
      "advised commands that declined",
      results.flatMap(({ declined }) => declined),
    ),
    section(
      "events",
      results.flatMap(({ events }) => events),
    ),
  ].join("\n  ");
}
