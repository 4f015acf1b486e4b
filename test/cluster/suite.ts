import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { Unavailable } from "../providers-live/support/root.ts";
import { openRoot } from "./root.ts";
import { openSandbox } from "./sandbox.ts";
import { SCENARIOS } from "./scenarios/index.ts";
import { Refusal, readSettings, secretsOf } from "./settings.ts";

const WITHOUT_PROVIDER = `Without a provider, the suite makes the guests through the API and writes their state itself.
No plan runs: \`tfpx diff\` stands in for it.`;

const labelOf = (provider) => (provider ? `${provider.name} ${provider.version}` : "no provider");
const indented = (text) => text.trimEnd().replace(/^/gm, "    ");

/** A failed apply starts with its whole plan, and ends with the cause. */
function shortened(failure) {
  const [first, ...rest] = failure.split("\n");
  return rest.length > 50 ? [first, "…", ...rest.slice(-50)].join("\n") : failure;
}

function select(scenarios, names) {
  const unknown = names.find((name) => !scenarios.some((each) => each.name === name));
  if (!unknown) return scenarios.filter(({ name }) => names.length === 0 || names.includes(name));
  throw new Refusal(`There is no scenario ${unknown}. Choose from ${scenarios.map(({ name }) => name).join(", ")}.`);
}

/** Those that `init` finds. `undefined` stands for a run without a provider, which is made if it finds none. */
async function findProviders(sandbox, print) {
  const wanted = sandbox.settings.providers;
  const found = [];
  for (const provider of [BPG, TELMATE].filter(({ name }) => wanted.includes(name))) {
    try {
      (await openRoot(sandbox, provider)).remove();
      found.push(provider);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      print(`Skipped every scenario with ${labelOf(provider)}: ${error.message}.`);
    }
  }
  return found.length === 0 || wanted.includes("none") ? [...found, undefined] : found;
}

async function describeRun({ version, nodes, storage, api, settings }) {
  const firstLine = async (file, ...args) =>
    (await execa(file, args, { cwd: new URL(".", import.meta.url), reject: false })).stdout?.split("\n")[0];
  const own = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version;
  const commit = (await firstLine("git", "describe", "--always", "--dirty")) || "no commit";
  const binary = (await firstLine(settings.binary, "--version")) || `no ${settings.binary}`;
  const { type, shared } = await api.get(`/nodes/${nodes[0]}/storage/${storage}/status`);
  return [
    `tfpx ${own} (${commit}), ${binary}, Node.js ${process.versions.node} on ${process.platform}`,
    `PVE ${version}, nodes used: ${nodes.length}, storage: ${type}, ${shared ? "shared" : "local"}`,
  ].join("\n");
}

/** Resolves to the failure, if there is one. */
async function attempt(scenario, sandbox, provider, signal) {
  try {
    const root = await openRoot(sandbox, provider, signal);
    await scenario.run(sandbox, root).finally(root.remove);
    return undefined;
  } catch (error) {
    return signal?.aborted ? "It was interrupted." : error.message;
  }
}

async function runAll(scenarios, sandbox, print, signal) {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const summary = () => `\n${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped.`;
  print(await describeRun(sandbox));
  for (const provider of await findProviders(sandbox, print)) {
    print(provider ? `\nWith ${labelOf(provider)}:` : `\n${WITHOUT_PROVIDER}`);
    for (const scenario of scenarios) {
      const report = (outcome, text) => {
        counts[outcome.toLowerCase()]++;
        print(`  ${outcome.padEnd(8)} ${scenario.name.padEnd(17)} ${text}`);
      };
      const reason = signal?.aborted
        ? "the run was interrupted"
        : scenario.needs?.reduce((found, need) => found || need(sandbox, provider), false);
      if (reason) {
        report("skipped", reason);
        continue;
      }
      const failure = await attempt(scenario, sandbox, provider, signal);
      report(failure === undefined ? "passed" : "FAILED", scenario.title);
      if (failure) print(indented(shortened(failure)));
      const left = await sandbox.clean().catch((error) => [`It is not known what is left: ${error.message}`]);
      if (left.length > 0) {
        print(`${summary()} The run stopped, because it could not clean up. Look at these in PVE:`);
        print(indented(left.join("\n")));
        return 1;
      }
    }
  }
  print(`${summary()} The VMIDs and the pool are empty again.`);
  return counts.failed > 0 || signal?.aborted ? 1 : 0;
}

/** Resolves to the exit status: 0 if nothing failed, 1 if something did, and 2 if the suite did not start. */
export async function runSuite({ env, names = [], print, signal, scenarios = SCENARIOS }) {
  try {
    const selected = select(scenarios, names);
    const settings = readSettings(env);
    const sandbox = await openSandbox(settings, signal);
    // The result is meant to be sent to others.
    const hidden = [...secretsOf(settings), new URL(settings.endpoint).host];
    const redacted = (text) => hidden.reduce((rest, word) => rest.replaceAll(word, "(hidden)"), text);
    return await runAll(selected, sandbox, (text) => print(redacted(stripVTControlCharacters(text))), signal);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    print(`${error.message}\nNothing was changed.`);
    return 2;
  }
}
