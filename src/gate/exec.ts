import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { diskFiles } from "../hcl/files.ts";
import { describeObstacles, describeThrottle, survey, UNSEEN, USUAL_PARALLELISM } from "../project/gating.ts";
import { Project, type ProjectOptions } from "../project/project.ts";
import { scanRepository } from "../project/repository.ts";
import { ifPossible } from "../support/errors.ts";
import type { Environment, Io } from "../support/io.ts";
import type { VariableArgument } from "../terraform/arguments.ts";
import { splitOption } from "./apply/arguments.ts";
import { withGate } from "./gate.ts";
import type { CopyLimits } from "./scheduling/copies.ts";
import { supervised } from "./supervisor.ts";

interface ExecRequest {
  readonly options: ProjectOptions;
  readonly command: readonly [string, ...string[]];
  readonly copies: CopyLimits;
  readonly io: Io;
  readonly say: (message: string) => void;
}

/** Runs any command behind one gate. Resolves to its exit status. */
export function execBehindGate({ options, command, copies, io, say }: ExecRequest): Promise<number> {
  const found = survey(options, projectsOf(options, command), { isOpenEnded: true });
  const isBlocked = found.obstacles.length > 0;
  const serial = found.throttles
    .filter(({ limit }) => limit === 1)
    .map((each) => describeThrottle(each, USUAL_PARALLELISM));
  for (const message of [...found.notes, ...(isBlocked ? describeObstacles(found) : new Set(serial))]) say(message);
  return supervised(io, (supervisor) =>
    withGate({ survey: found, copies, env: io.env, say, interrupted: supervisor.interrupted }, async (gate, gated) => {
      const env = isBlocked ? { ...gated, ...oneAtATime(io.env) } : gated;
      const status = await supervisor.run(command, { cwd: options.directory, env, takesInput: true });
      if (gate.requests === 0 && !isBlocked) say(UNSEEN);
      return status;
    }),
  );
}

/** Terragrunt would otherwise run its units side by side. */
function oneAtATime(env: Environment): Environment {
  const limited = ["TF_CLI_ARGS_apply", "TF_CLI_ARGS_destroy"].map((name) => [
    name,
    `${env[name] ?? ""} -parallelism=1`.trim(),
  ]);
  return { ...Object.fromEntries(limited), TG_PARALLELISM: "1" };
}

/** The configurations that the command is likely to run. One that cannot be read is the command's to complain about. */
function projectsOf(options: ProjectOptions, command: readonly string[]): Project[] {
  const named = valuesOf(command, ["chdir", "working-dir"]).map(({ value }) => resolve(options.directory, value));
  const top = realpathSync(named.findLast((path) => existsSync(path)) ?? options.directory);
  const given = valuesOf(command, ["var", "var-file"]).map(
    ({ name, value }) => ({ kind: name, value }) as VariableArgument,
  );
  const env = { ...options.env, TF_CLI_ARGS_plan: options.env.TF_CLI_ARGS_apply ?? options.env.TF_CLI_ARGS_plan };
  const open = (directory: string): Project[] =>
    ifPossible(() => [new Project({ ...options, directory, env, variables: [...options.variables, ...given] })]) ?? [];
  const own = open(top);
  if (own.length > 0 && !command.some((word) => /^(--all|-a|run-all|stack)$/.test(word))) return own;
  return ifPossible(() => scanRepository(diskFiles(), top, env))?.roots.flatMap(open) ?? [];
}

function valuesOf(command: readonly string[], names: readonly string[]): { name: string; value: string }[] {
  return command.flatMap((word, index) => {
    const [name = "", value = command[index + 1]] = splitOption(word) ?? [];
    return names.includes(name) && value !== undefined ? [{ name, value }] : [];
  });
}
