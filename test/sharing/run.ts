import { TEMPLATES } from "../providers-live/support/examples.ts";
import { startCluster } from "../simulator/index.ts";
import { describeCluster } from "../support/recorded-cluster.ts";
import { configurationOf } from "./configuration.ts";
import { draw, traitsOf } from "./draw.ts";
import { createWorld } from "./world.ts";

const nameOf = ({ directory, variableFile, workspace }) =>
  [directory, variableFile, workspace].filter(Boolean).join(" ");

/** Runs `sync-nodes`. Gives its status, the edits or the refusals that it names, and the files that it `wrote`. */
export async function follow(world, ...flags) {
  const before = world.files();
  const { status, stdout, stderr } = await world.syncNodes(...flags);
  const after = world.files();
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  const { fixes = [], problems = [] } = JSON.parse(stdout || "{}");
  return {
    status,
    output: stderr,
    edits: fixes.map(({ edit }) => edit ?? "state only"),
    causes: problems.map(
      ({ code, message }) => `${code}: ${message.replace(/\S*[.[/]\S+/g, "X").replace(/birch|cedar/g, "NODE")}`,
    ),
    wrote: Object.fromEntries(paths.map((path) => [path, after[path] ?? null])),
  };
}

/** All that the real plans would change. A root module that reads outputs is planned once those have been applied. */
async function planAll(world, deployments) {
  const plan = async (deployment) => {
    const result = await world.plan(deployment);
    return { ...result, changes: result.changes.map((change) => `${nameOf(deployment)}: ${change}`) };
  };
  const consumers = deployments.filter(({ readsOutputs }) => readsOutputs);
  const plans = await Promise.all(deployments.filter((each) => !consumers.includes(each)).map(plan));
  const [{ changes, changesOutputs }] = plans;
  if (consumers.length > 0 && changesOutputs && changes.length === 0) await world.apply(deployments[0]);
  plans.push(...(await Promise.all(consumers.map(plan))));
  return { changes: plans.flatMap((each) => each.changes), changesOutputs, plans: plans.length };
}

async function judge(world, deployments, { status, wrote, causes, output }) {
  const paths = Object.keys(wrote);
  if (world.cluster.requests.some(({ method }) => method !== "GET"))
    return { outcome: "wrong", detail: "tfpx wrote to the cluster" };
  if (status === 2 && paths.length === 0) return { outcome: "declined", detail: causes.join("; ") };
  if (status !== 0)
    return { outcome: "wrong", detail: `exit ${status}, and wrote ${paths.join(", ") || "nothing"}:\n${output}` };
  const { changes, ...rest } = await planAll(world, deployments);
  return { ...rest, outcome: changes.length > 0 ? "wrong" : "empty plans", detail: changes.join("\n") };
}

const listing = (files) =>
  Object.entries(files).flatMap(([path, text]) => (/\.(tf)?state$/.test(path) ? [] : `--- ${path}\n${text}`));

/** Applies the seed's configuration, moves a guest, lets tfpx follow, and judges. `pluginsOf` takes a provider. */
export async function runSeed(seed, pluginsOf) {
  const drawn = draw(seed);
  const configuration = configurationOf(drawn);
  const { deployments, unmanaged, afterApply, vmid } = configuration;
  const cluster = await startCluster({ guests: [...TEMPLATES, ...unmanaged] });
  const world = await createWorld(drawn.provider, configuration, cluster);
  const result = { seed, traits: traitsOf(drawn), edits: [] };
  try {
    await world.install(pluginsOf(drawn.provider));
    for (const readsOutputs of [undefined, true])
      await Promise.all(deployments.filter((each) => each.readsOutputs === readsOutputs).map(world.apply));
    world.write(afterApply);
    cluster.move(vmid, drawn.destination);
    cluster.clearRecord();
    result.given = { files: world.files(), cluster: describeCluster(cluster) };
    Object.assign(result, await follow(world));
    Object.assign(result, await judge(world, deployments, result));
  } catch (error) {
    Object.assign(result, { outcome: "crash", detail: error.stack });
  } finally {
    await world.remove();
  }
  const story = [
    `seed ${seed}: ${result.outcome}\n${result.detail}`,
    result.traits.join("\n"),
    ...listing({ ...configuration.files, ...afterApply }),
    `=== guest ${vmid} moves to ${drawn.destination}\n${result.output ?? ""}`,
    ...listing(result.wrote ?? {}),
  ];
  return { ...result, story: story.join("\n\n") };
}

export const isFault = ({ outcome }) => outcome === "wrong" || outcome === "crash";

function section(title, list) {
  const counts = [...new Set(list)]
    .sort()
    .map((item) => `\n    ${list.filter((each) => each === item).length} ${item}`);
  return `${title}${counts.join("")}`;
}

export function tally(results) {
  const having = (wanted) => results.filter(({ outcome }) => outcome === wanted);
  const [empty, declined] = [having("empty plans"), having("declined")];
  const seedsOf = (list) => `${list.length} ${list.map(({ seed }) => `#${seed}`).join(" ")}`;
  return [
    `${results.length} configurations, and ${results.reduce((sum, { plans = 0 }) => sum + plans, 0)} plans`,
    section(
      `empty plans: ${empty.length}, of which ${empty.filter((each) => each.changesOutputs).length} change an output`,
      empty.map(({ edits }) => edits.join(" and ")),
    ),
    section(
      `declined: ${seedsOf(declined)}`,
      declined.map(({ detail }) => detail),
    ),
    `wrong: ${seedsOf(having("wrong"))}`,
    `crash: ${seedsOf(having("crash"))}`,
    section(
      "drawn",
      results.flatMap(({ traits }) => traits),
    ),
  ].join("\n  ");
}
