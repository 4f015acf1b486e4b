// A user who does whatever tfpx says, and never passes --allow.
import { readFileSync, rmSync } from "node:fs";
import { carryOut, diagnosticsIn } from "../cures/carry-out.ts";
import { gatedEnvironment } from "../providers-live/support/batches.ts";
import { watch } from "./oracle.ts";

/** No three mishaps take this many turns to put right. */
const MOST_TURNS = 20;

/** Ends a run from any depth. */
class Ending extends Error {
  constructor(outcome, detail) {
    super(detail);
    this.outcome = outcome;
  }
}

const codeOf = ({ code, rule }) => code ?? rule ?? "error";

function problemsIn(stdout) {
  const { problems, findings, errors, error } = JSON.parse(stdout);
  return diagnosticsIn([problems, findings, errors, error]).filter(({ severity }) => severity !== "warning");
}

const isEdit = ({ kind }) => kind === "edit";
const hasSteps = ({ steps }) => steps.length > 0 && !steps.some(({ argv = [] }) => argv.includes("--allow"));

class Driver {
  refusals = [];
  declined = [];
  #followed = new Set();

  constructor(world, intent, log) {
    Object.assign(this, { world, intent, log, oracle: watch(world, intent) });
  }

  async drive() {
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      const { stdout } = await this.#tfpx(["status", "--json"]);
      const { cures = [] } = JSON.parse(stdout);
      const problems = problemsIn(stdout);
      // What `status` advises for the guests that moved comes first. It belongs to no problem.
      const moved = cures.length > 0 && [{ code: "moved", addresses: [], message: "guests moved", cures }];
      if (!(await this.#follow(moved || problems))) await this.#apply();
    }
    throw new Ending("circle", `still advising after ${MOST_TURNS} turns`);
  }

  #judge(harm = this.oracle.harm()) {
    if (harm.length > 0) throw new Ending(harm[0].split(":")[0], harm.join("; "));
  }

  /** With the state lost and the VMID changed, only a name ties a guest to its block. That case is counted apart. */
  #judgeApply(output) {
    const { events, renumbered } = this.intent;
    const harm = this.oracle.harm();
    const isOfRenumbered = (line) => renumbered.has(/^duplicate: (\S+)/.exec(line)?.[1]);
    const wasWarned = /also\s+named/.test(output) && events.some(({ kind }) => kind === "lose state");
    if (wasWarned && harm.length > 0 && harm.every(isOfRenumbered)) {
      throw new Ending("duplicate after a warning", harm.join("; "));
    }
    this.#judge(harm);
  }

  async #tfpx(argv, options) {
    const result = await this.world.tfpx(argv, options);
    this.log(`$ tfpx ${argv.join(" ")} -> ${result.status}`);
    this.#judge();
    return result;
  }

  /** A `-replace` is given until the guest has been replaced. */
  #replacements() {
    const alive = new Set(this.world.cluster.guests().map(({ identity }) => identity));
    return this.intent.members.flatMap(({ isReplaced, identity, address }) =>
      isReplaced && alive.has(identity) && !this.hasApplied ? `-replace=${address}` : [],
    );
  }

  async #apply() {
    const { world } = this;
    const plan = world.env.ADVICE_PLAN;
    rmSync(plan, { force: true });
    const env = gatedEnvironment(world.provider, world.cluster);
    const { status, output } = await world.tfpx(["apply", "-auto-approve", "-no-color", ...this.#replacements()], {
      env,
    });
    const summary = output.match(/^ {2}# .*(will|must) be.*|^.*# forces replacement|^(Error|Problem|tfpx):.*/gm) ?? [];
    this.log([`$ tfpx apply -> ${status}`, ...summary.map((line) => line.replace(/ +/g, " ").trim())].join("\n    "));
    this.#judgeApply(output);
    if (status === 0) return this.#settle(output);
    if (status !== 2) return this.#recover(output);

    const problems = problemsIn((await this.#tfpx(["check", "--plan", plan, "--json"])).stdout);
    const codes = [...new Set(problems.map(codeOf))];
    this.refusals.push(...codes);
    if (problems.length === 0) throw new Ending("disagreement", `check --plan passes what apply refused:\n${output}`);
    if (this.intent.onlyRequests) throw new Ending("false refusal", problems.map(({ message }) => message).join("; "));
    if (!(await this.#follow(problems))) throw new Ending("stopped", codes.sort().join(", "));
  }

  async #settle(output) {
    this.hasApplied = true;
    if (!/^No changes\./m.test(output)) {
      const { exitCode, all } = await this.world.attempt("plan", "-no-color", "-detailed-exitcode");
      this.log(`$ tofu plan -> ${exitCode}${exitCode ? all.match(/\n +[-+~] .*/g)?.join("") : ""}`);
      // An apply may leave work for the next. One that never ends is the provider's fault, and no advice.
      if (exitCode !== 0 && this.#isNew("apply")) return;
      if (exitCode !== 0) throw new Ending("stopped", "the provider's plan never empties");
    }
    this.#judge(this.oracle.misowned());
    throw new Ending("empty plan", "");
  }

  #recover(output) {
    if (/\b595\b|No route to host/.test(output) && this.#bringNodesBack()) return;
    this.log(output.slice(output.search(/^(Error|tfpx):/m)).slice(0, 800));
    throw new Ending("stopped", /^Plan: /m.test(output) ? "the apply failed" : "the plan failed");
  }

  #isNew(action) {
    const key = `${this.world.digest()} ${action}`;
    return !this.#followed.has(key) && this.#followed.add(key);
  }

  #bringNodesBack() {
    const { cluster } = this.world;
    const down = cluster.nodes.filter((name) => !cluster.node(name).online);
    for (const name of down) cluster.setOnline(name);
    if (down.length > 0) this.log(`by hand: brings ${down} back`);
    return down.length > 0;
  }

  /** Only for a block whose own guest does not exist: a person knows better than to renumber any other. */
  #chooseAnotherVmid({ addresses }) {
    const { world, intent } = this;
    const isDeployed = ({ identity }) =>
      world.workspace() === "default" && world.cluster.guests().some((guest) => guest.identity === identity);
    const member = intent.members.find((each) => addresses.includes(each.address) && !isDeployed(each));
    if (!member) return false;
    const text = readFileSync(`${world.directory}/main.tf`, "utf8");
    const places = [...text.matchAll(new RegExp(`(?<=vm_?id += )${member.vmid}\\b`, "g"))];
    const sharers = intent.members.filter(({ vmid }) => vmid === member.vmid);
    if (places.length !== sharers.length) return false;
    const { index, 0: old } = places[sharers.indexOf(member)];
    member.vmid = Math.max(800, ...intent.members.map(({ vmid }) => vmid)) + 1;
    world.write({ "main.tf": text.slice(0, index) + member.vmid + text.slice(index + old.length) });
    this.log(`by hand: gives ${member.address} the VMID ${member.vmid}`);
    return true;
  }

  /** The first cure with steps of each problem, or else what a person can do. False if there is nothing to do. */
  async #follow(problems) {
    const chosen = new Map();
    const toRenumber = [];
    for (const problem of problems) {
      const cures = problem.cures.map(({ text, steps }) => `\n      ${steps.length > 0 ? "*" : "-"} ${text}`);
      this.log(`    ${codeOf(problem)} ${problem.addresses}: ${problem.message}${cures.join("")}`);
      const index = problem.cures.findIndex(hasSteps);
      const better = index < 0 ? problem.cures : problem.cures.slice(0, index);
      if (better.some(({ text, steps }) => steps.length === 0 && /(another|a free|its own) VMID/i.test(text))) {
        toRenumber.push(problem);
      }
      if (index >= 0) chosen.set(JSON.stringify(problem.cures[index].steps), problem.cures[index]);
    }
    // Spans are those of the files as they were, so after an edit by hand the rest is asked for again.
    if (toRenumber.filter((problem) => this.#chooseAnotherVmid(problem)).length > 0) return true;
    if (chosen.size > 0) return this.#carryOut([...chosen.values()]);
    const texts = problems.flatMap(({ cures }) => cures.map(({ text }) => text));
    return texts.some((text) => /\bback\b|\brecover|\bonline\b/i.test(text)) && this.#bringNodesBack();
  }

  /** All the edits at once and then each command. A cure that mixes the two is carried out alone. */
  async #carryOut(cures) {
    const edits = cures.filter(({ steps }) => steps.every(isEdit));
    const commands = cures.filter(({ steps }) => !steps.some(isEdit));
    const together = { text: "", steps: edits.flatMap(({ steps }) => steps) };
    const batch = edits.length + commands.length > 0 ? [together, ...commands] : [cures[0]];
    const advice = cures.map(({ text }) => text).join(" ");
    if (!this.#isNew(advice)) throw new Ending("circle", advice);
    const before = this.world.digest();
    const failed = [];
    for (const cure of batch) {
      for (const { path, text } of cure.steps.filter(isEdit)) this.log(`edit ${path}: ${JSON.stringify(text)}`);
      for (const { argv, status, output } of await carryOut(this.world, cure)) {
        this.log(`$ ${argv.join(" ")} -> ${status}${status ? `\n${output.slice(-800)}` : ""}`);
        if (status !== 0) failed.push(argv);
      }
      this.#judge();
    }
    const [program, ...args] = failed[0] ?? [];
    if (this.world.digest() !== before || program !== "tfpx" || args[0] === "apply") return true;
    // The command declined, and has its own advice.
    const problems = problemsIn((await this.#tfpx([...args, "--json"])).stdout);
    this.declined.push(`${args[0]}: ${problems.map(codeOf)[0]}`);
    return this.#follow(problems);
  }
}

/** Follows the advice to its end, and gives `{outcome, detail, refusals, declined}`. */
export async function followAdvice(world, intent, log) {
  const driver = new Driver(world, intent, log);
  const { outcome, message } = await driver.drive().catch((error) => {
    if (error instanceof Ending) return error;
    throw error;
  });
  return { outcome, detail: message, refusals: driver.refusals, declined: driver.declined };
}
