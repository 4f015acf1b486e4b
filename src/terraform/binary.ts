import { basename, join, resolve } from "node:path";
import type { UserError } from "../support/errors.ts";
import { MIB } from "../support/files.ts";
import type { Environment } from "../support/io.ts";
import { without } from "../support/io.ts";
import { planArguments, quoteWord, type VariableArgument, variablesIn } from "./arguments.ts";
import { type ChildOptions, runChild } from "./child.ts";
import { type BinaryChoice, chooseBinary } from "./choose-binary.ts";
import { explainFailure, secretsGiven } from "./failure.ts";
import { type Plan, parsePlan } from "./plan.ts";
import { withSecretDirectory } from "./secret-directory.ts";
import { explainLockLeft, failedToUnlock, mayStillStore, UnansweredPush } from "./write-faults.ts";

export interface BinaryOptions extends BinaryChoice {
  /** From the command line, in order. Those in `TF_CLI_ARGS*` are taken from `env`. */
  readonly variables?: readonly VariableArgument[] | undefined;
}

interface RunOptions extends Pick<ChildOptions, "input" | "onStart"> {
  readonly argv?: readonly string[];
  readonly env?: Environment;
}

interface Attempt {
  readonly stdout: string;
  readonly stderr: string;
  readonly failure?: UserError;
}

/** Flags meant for `plan` would break other subcommands, and a `-force` must never reach a push. */
const NOT_INHERITED = /^TF_CLI_ARGS(?!_init$)|^TF_LOG(_CORE|_PROVIDER)?$/;

/** Terragrunt otherwise turns what is not JSON into log lines. */
const PLAIN_OUTPUT = { TG_TF_FORWARD_STDOUT: "true" };

/** `tofu`, `terraform` or `terragrunt`, in one directory. */
export class Binary {
  /** For messages. */
  readonly name: string;
  /** The program, and the arguments that precede a subcommand. */
  readonly command: readonly [string, ...string[]];
  private release: Promise<string> | undefined;

  constructor(private readonly options: BinaryOptions) {
    const command = chooseBinary(options);
    const names = command.map((word) => basename(word, ".exe"));
    this.name = names.findLast((name) => /^(tofu|terraform|terragrunt)$/.test(name)) ?? basename(command[0]);
    const terragrunt = names.findIndex((name) => name.startsWith("terragrunt"));
    this.command = terragrunt < 0 ? command : throughTerragrunt(command, terragrunt);
  }

  async statePull(): Promise<string> {
    return this.run("state pull", { env: await this.variablesFor("state pull") });
  }

  async statePush(state: string, onStart?: (pid: number) => void): Promise<void> {
    // A push spends a fifth of its time collecting garbage, which for all but a huge state saves little memory.
    const { GOGC = state.length < 16 * MIB ? "400" : undefined } = this.options.env;
    const env = { GOGC, ...(await this.variablesFor("state push")) };
    await this.run("state push", { argv: ["-"], input: state, onStart, env });
  }

  /** No command only tests the state's lock. This one takes it, releases it and writes nothing. */
  async probeLock(): Promise<void> {
    await this.run("state rm", await this.lockProbe());
  }

  async workspaceList(): Promise<string[]> {
    const env = { ...PLAIN_OUTPUT, ...(await this.variablesFor("workspace list")) };
    const output = await this.run("workspace list", { env });
    return Array.from(output.matchAll(/^[* ] (\S+)\r?$/gm), ([, name = ""]) => name);
  }

  /** Installs providers from wherever the user's own `init` would. */
  async init(): Promise<void> {
    await this.run("init", { argv: ["-input=false", "-no-color"], env: { TF_CLI_ARGS_init: "" } });
  }

  /** Installs providers from that directory alone, and so without a download. */
  async initFrom(plugins: string): Promise<void> {
    await this.run("init", {
      argv: ["-input=false", "-no-color", `-plugin-dir=${plugins}`],
      env: { TF_CLI_ARGS_init: "" },
    });
  }

  /** Plans into a private file, which is removed again. `argv` adds arguments such as `-target=…`. */
  plan(argv: readonly string[] = []): Promise<Plan> {
    const { TF_CLI_ARGS, TF_CLI_ARGS_plan } = this.options.env;
    const variables = (this.options.variables ?? []).map((variable) => this.flagFor(variable));
    return withSecretDirectory(async (directory) => {
      const file = join(directory, "plan");
      const own = ["-input=false", "-no-color", "-detailed-exitcode=false", `-out=${file}`];
      await this.run("plan", { argv: [...variables, ...argv, ...own], env: { TF_CLI_ARGS, TF_CLI_ARGS_plan } });
      return this.showPlan(file);
    });
  }

  async showPlan(file: string): Promise<Plan> {
    const argv = ["-json", resolve(this.options.directory, file)];
    const json = await this.run("show", { argv, env: await this.variablesFor("show") });
    return parsePlan(json, `the output of \`${this.name} show -json\``);
  }

  private flagFor({ kind, value }: VariableArgument): string {
    // Terragrunt runs the binary in another directory.
    return `-${kind}=${kind === "var" ? value : resolve(this.options.directory, value)}`;
  }

  /**
   * OpenTofu needs variables to decrypt state and to configure a backend, and Terraform its `const` ones to load modules.
   * They travel in the environment, which other users cannot read as they can a command line.
   */
  private async variablesFor(subcommand: string): Promise<Environment> {
    const { env, variables = [] } = this.options;
    const name = `TF_CLI_ARGS_${subcommand.replace(" ", "_")}`;
    const all = [...planArguments(env), ...variablesIn(env, name), ...variables];
    if (all.length === 0) return {};
    this.release ??= this.run("version", { env: { ...PLAIN_OUTPUT, CHECKPOINT_DISABLE: "1" } });
    return takesVariables(await this.release, subcommand)
      ? { [name]: all.map((each) => quoteWord(this.flagFor(each))).join(" ") }
      : {};
  }

  private async lockProbe(): Promise<RunOptions> {
    return { argv: ["-dry-run", "tfpx_lock.probe"], env: await this.variablesFor("state rm") };
  }

  private async run(subcommand: string, options: RunOptions): Promise<string> {
    const { stdout, stderr, failure } = await this.attempt(subcommand, options);
    if (failedToUnlock(stderr)) {
      // Only the reply may have been lost. If the lock is still there, the refusal gives its id.
      const probe = await this.attempt("state rm", await this.lockProbe());
      if (probe.failure || failedToUnlock(probe.stderr))
        throw explainLockLeft({ binary: this.name, subcommand, failure, refusal: probe.failure?.message ?? "" });
    }
    if (failure) throw failure;
    return stdout;
  }

  private async attempt(subcommand: string, { argv = [], env: extra, ...child }: RunOptions): Promise<Attempt> {
    const { directory, env: given, variables = [] } = this.options;
    const env = { ...without(given, NOT_INHERITED), TF_INPUT: "0", ...extra };
    const [program, ...leading] = this.command;
    const words = [...leading, ...subcommand.split(" "), ...argv];
    const ifMissing =
      "Install it, name another binary with --binary or TFPX_BINARY, or name a state file with --state.";
    const { ending, stdout, stderr } = await runChild(program, words, { cwd: directory, env, ifMissing, ...child });
    if (ending === 0) return { stdout, stderr };
    const secrets = secretsGiven(given, [...planArguments(given), ...variables]);
    const failure = explainFailure({ binary: this.name, subcommand, directory, ending, stderr }, secrets);
    const isUnanswered = subcommand === "state push" && mayStillStore(ending, stderr);
    return { stdout, stderr, failure: isUnanswered ? new UnansweredPush(failure.message, failure.cures) : failure };
  }
}

/** Terraform rejects them before 1.15, and for `workspace` even since. @param release What `version` printed. */
function takesVariables(release: string, subcommand: string): boolean {
  const [, product, major, minor] = /^(OpenTofu|Terraform) v(\d+)\.(\d+)/m.exec(release) ?? [];
  return product === "OpenTofu" || ((Number(major) > 1 || Number(minor) >= 15) && subcommand !== "workspace list");
}

/** Terragrunt's own flags belong between `run` and `--`. */
function throughTerragrunt(command: readonly [string, ...string[]], at: number): [string, ...string[]] {
  const flags = command.slice(at + 1).filter((word) => word !== "run" && word !== "--");
  return [command[0], ...command.slice(1, at + 1), "run", ...flags, "--"];
}
