import { join, resolve } from "node:path";
import { describeObstacles, type Survey, survey, UNSEEN, USUAL_PARALLELISM } from "../../project/gating.ts";
import { withPlanVariables } from "../../project/planned.ts";
import type { Project } from "../../project/project.ts";
import { guestsIn } from "../../providers/planned.ts";
import { isBefore, parseVersion } from "../../providers/version.ts";
import { UserError } from "../../support/errors.ts";
import { type Environment, EXIT, type Io } from "../../support/io.ts";
import { runChild } from "../../terraform/child.ts";
import type { Plan } from "../../terraform/plan.ts";
import { withSecretDirectory } from "../../terraform/secret-directory.ts";
import { type Gate, withGate } from "../gate.ts";
import type { CopyLimits } from "../scheduling/copies.ts";
import { widerParallelism } from "../scheduling/parallelism.ts";
import { type Supervisor, supervised } from "../supervisor.ts";
import {
  type ApplyArguments,
  hasVariables,
  invocation,
  isSet,
  type Option,
  optionsForApply,
  optionsForPlan,
  optionsForStep,
  optionValue,
  variablesForStep,
} from "./arguments.ts";
import type { AroundApply } from "./around.ts";
import { bindingThrottles, prepareGate } from "./expectations.ts";
import { isApproved, type Question } from "./question.ts";
import type { SavedPlan, Selection, Steps } from "./steps.ts";

/** What `plan -detailed-exitcode` returns for a plan with changes. */
const HAS_CHANGES = 2;

const COMPACT: Option = { name: "compact-warnings", value: undefined, isFromEnvironment: false };

/** Whether the plan may be applied. It has said why not. */
export type Guard = (plan: Plan, isGated: boolean) => Promise<boolean>;

interface ApplyRequest {
  readonly project: Project;
  readonly given: ApplyArguments;
  readonly copies: CopyLimits;
  readonly io: Io;
  readonly say: (message: string) => void;
  readonly guard: Guard;
  readonly around?: AroundApply;
  /** Takes the place of the one apply. Resolves to the exit status. */
  readonly inSteps?: ((steps: Steps) => Promise<number>) | undefined;
}

/** The plan alone, and the guard's verdict on it. Resolves to the exit status. */
export function planBehindGate(request: ApplyRequest): Promise<number> {
  return behindGate(request, undefined, (run) => withSecretDirectory((path) => run.planOnly(join(path, "plan"))));
}

/** One plan and one apply, both behind the gate. Resolves to the exit status. */
export async function applyBehindGate(request: ApplyRequest): Promise<number> {
  const { project, given } = request;
  if (!given.savedPlan && !isSet(given, "auto-approve") && (isSet(given, "json") || !isSet(given, "input", true))) {
    throw new UserError(
      "with -json or -input=false, nobody can be asked to approve the plan",
      "Add -auto-approve, or give a saved plan.",
    );
  }
  const file = given.savedPlan && resolve(project.options.directory, given.savedPlan);
  const saved = file ? { file, plan: await project.binary.showPlan(file) } : undefined;
  return behindGate(request, saved?.plan, (run) =>
    saved
      ? run.applySaved(saved.file, saved.plan)
      : withSecretDirectory((path) => run.planAndApply(join(path, "plan"))),
  );
}

async function behindGate(
  request: ApplyRequest,
  saved: Plan | undefined,
  use: (run: ApplyRun) => Promise<number>,
): Promise<number> {
  const { project, copies, io, say } = request;
  const surveyOf = async (evaluated: Project): Promise<Survey> => survey(project.options, [evaluated]);
  const found = await (saved ? withPlanVariables(project, saved, surveyOf) : surveyOf(project));
  for (const message of [...found.notes, ...describeObstacles(found)]) say(message);
  return supervised(io, (supervisor) =>
    withGate({ survey: found, copies, env: io.env, say, interrupted: supervisor.interrupted }, (gate, env) =>
      use(new ApplyRun(request, found, gate, env, supervisor)),
    ),
  );
}

class ApplyRun {
  constructor(
    private readonly request: ApplyRequest,
    private readonly survey: Survey,
    private readonly gate: Gate,
    private readonly env: Environment,
    private readonly supervisor: Supervisor,
  ) {}

  async applySaved(file: string, plan: Plan): Promise<number> {
    return (await this.#passes(plan)) ? this.#apply({ file, plan }, this.request.given.options) : EXIT.needsPerson;
  }

  get #isGated(): boolean {
    return this.survey.obstacles.length === 0;
  }

  #passes(plan: Plan): Promise<boolean> {
    return this.request.guard(plan, this.#isGated);
  }

  /** @param scratch Where the plan goes unless `-out` says. */
  async planOnly(scratch: string): Promise<number> {
    const { project, given } = this.request;
    const out = optionValue(given, "out");
    const { status, plan } = await this.#plan(out ? resolve(project.options.directory, out) : scratch);
    return plan && !isSet(given, "detailed-exitcode") ? EXIT.done : status;
  }

  /** Gives the plan only if the guard lets it pass. */
  async #plan(file: string): Promise<{ status: number; plan?: Plan }> {
    const { project, given } = this.request;
    const options = optionsForPlan(given).filter(({ name }) => name !== "out" && name !== "detailed-exitcode");
    // In automation the binary leaves out its advice to apply the saved plan by hand.
    const status = await this.#run("plan", options, ["-detailed-exitcode", `-out=${file}`], { TF_IN_AUTOMATION: "1" });
    if (status !== 0 && status !== HAS_CHANGES) return { status };
    if (this.supervisor.interrupted.aborted) return { status: EXIT.error };
    const plan = await project.binary.showPlan(file);
    return (await this.#passes(plan)) ? { status, plan } : { status: EXIT.needsPerson };
  }

  async planAndApply(file: string): Promise<number> {
    const { given, inSteps, io } = this.request;
    const { status, plan } = await this.#plan(file);
    if (!plan) return status;
    if (status === HAS_CHANGES && !isSet(given, "auto-approve")) {
      const question = await this.#question();
      if (!(await isApproved(question, io, this.supervisor.interrupted))) {
        io.stdout.write(`${question.mode === "destroy" ? "Destroy" : "Apply"} cancelled.\n`);
        return EXIT.error;
      }
      // The question may have stood for hours.
      if (!(await this.#passes(plan))) return EXIT.needsPerson;
    }
    const withVariables = hasVariables(given) && (await this.#release()).takesVariablesWithPlan;
    const options = optionsForApply(given, { withVariables });
    if (!inSteps) return this.#apply({ file, plan }, options);
    return inSteps({
      approved: { file, plan },
      interrupted: this.supervisor.interrupted,
      isGated: this.#isGated,
      plan: (selection) => this.#planStep(`${file}-step`, plan, selection),
      // Each targeted apply would print a page of warnings about -target.
      apply: (saved, onApplied) => this.#apply(saved, saved.file === file ? options : [...options, COMPACT], onApplied),
    });
  }

  async #planStep(file: string, approved: Plan, selection: Selection): Promise<SavedPlan> {
    const { project, given, io } = this.request;
    const { directory } = project.options;
    const [program, ...leading] = project.binary.command;
    const { argv, env } = invocation("plan", optionsForStep(given, selection), directory);
    const { ending, stderr } = await runChild(program, [...leading, ...argv, "-input=false", `-out=${file}`], {
      cwd: directory,
      env: { ...variablesForStep(approved), ...this.env, ...env },
    });
    if (ending === 0) return { file, plan: await project.binary.showPlan(file) };
    io.stderr.write(stderr);
    throw new UserError(
      "the plan for the next step failed",
      "Put right what it reports, and run the same command again.",
    );
  }

  async #apply({ file, plan }: SavedPlan, options: readonly Option[], onApplied?: () => void): Promise<number> {
    const { interrupted } = this.supervisor;
    if (interrupted.aborted) return EXIT.error;
    const apply = async (): Promise<number> => {
      const status = await this.#applyNow(file, plan, options);
      if (status === 0) onApplied?.();
      return status;
    };
    return this.request.around?.({ plan, gate: this.gate, isGated: this.#isGated, interrupted, apply }) ?? apply();
  }

  async #applyNow(file: string, plan: Plan, options: readonly Option[]): Promise<number> {
    const { gate, survey } = this;
    const { given, say } = this.request;
    if (this.supervisor.interrupted.aborted) return EXIT.error;
    prepareGate(gate, plan);
    if (!this.#isGated) {
      const others = options.filter(({ name }) => name !== "parallelism");
      return this.#run("apply", others, ["-parallelism=1", file]);
    }
    for (const message of bindingThrottles(
      survey,
      plan,
      Number(optionValue(given, "parallelism") ?? USUAL_PARALLELISM),
    ))
      say(message);
    const isGiven = optionValue(given, "parallelism") !== undefined;
    const wider = isGiven ? undefined : await widerParallelism(this.request.project, survey, plan);
    if (this.supervisor.interrupted.aborted) return EXIT.error;
    if (wider)
      say(`no storage has more than ${USUAL_PARALLELISM} of these guests, so applying with -parallelism=${wider}`);
    const status = await this.#run("apply", options, wider ? [`-parallelism=${wider}`, file] : [file]);
    if (status === 0 && gate.requests === 0 && guestsIn(plan).some(({ action }) => action !== "none")) say(UNSEEN);
    return status;
  }

  #run(
    subcommand: "plan" | "apply",
    options: readonly Option[],
    last: readonly string[],
    extra: Environment = {},
  ): Promise<number> {
    const { binary, options: projectOptions } = this.request.project;
    const { directory } = projectOptions;
    const { argv, env } = invocation(subcommand, options, directory);
    return this.supervisor.run([...binary.command, ...argv, ...last], {
      cwd: directory,
      env: { ...this.env, ...env, ...extra },
    });
  }

  async #question(): Promise<Question> {
    const { given, project } = this.request;
    const mode = (["destroy", "refresh-only"] as const).find((name) => isSet(given, name)) ?? "normal";
    return { mode, product: (await this.#release()).product, workspace: project.configuration.deployment.workspace };
  }

  /** Ephemeral variables and OpenTofu's passphrases must be given again with a saved plan; older releases refuse that. */
  async #release(): Promise<{ product: string; takesVariablesWithPlan: boolean }> {
    const { binary, options } = this.request.project;
    const [program, ...leading] = binary.command;
    const env = { ...this.env, TF_CLI_ARGS: undefined, CHECKPOINT_DISABLE: "1" };
    const { stdout } = await runChild(program, [...leading, "version"], { cwd: options.directory, env });
    const [, product = binary.name, text = ""] = /(OpenTofu|Terraform) (v\S+)/.exec(stdout) ?? [];
    const version = parseVersion(text);
    return {
      product,
      takesVariablesWithPlan: !version || !isBefore(version, product === "OpenTofu" ? "1.9.0" : "1.10.0"),
    };
  }
}
