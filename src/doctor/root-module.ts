import { stripVTControlCharacters } from "node:util";
import { backendBlockOf } from "../hcl/configuration/requirements.ts";
import { describeThrottle, survey, USUAL_PARALLELISM } from "../project/gating.ts";
import type { Project, ProjectOptions } from "../project/project.ts";
import { providerOf } from "../providers/registry.ts";
import type { Provider } from "../providers/schema.ts";
import { unique } from "../support/collections.ts";
import { command, cure } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { runChild } from "../terraform/child.ts";
import { chooseBinary } from "../terraform/choose-binary.ts";
import { ok, warn } from "./section.ts";

export async function checkBinary(options: ProjectOptions): Promise<Diagnostic> {
  const [program, ...leading] = chooseBinary(options);
  const { directory: cwd, env, stateFile, binary } = options;
  const words = [...leading.filter((word) => word !== "run" && word !== "--"), "--version"];
  const result = await runChild(program, words, {
    cwd,
    env: { ...env, CHECKPOINT_DISABLE: "1", TF_CLI_ARGS: "" },
  }).catch(() => undefined);
  const why = binary ? "--binary" : env.TFPX_BINARY ? "TFPX_BINARY" : "this directory's files, or else PATH";
  if (result?.ending === 0)
    return ok("binary", `${stripVTControlCharacters(result.stdout).split(/\r?\n/)[0]} (${program}, chosen by ${why})`);
  const detail = `${program} ${result ? "fails when asked for its version" : "cannot be started"} (chosen by ${why})`;
  const advice =
    "Install it, or name another with --binary or TFPX_BINARY. With --state, only apply and --verify need one.";
  return { ...warn("binary", detail, advice), severity: stateFile ? "warning" : "problem" };
}

export function providersOf({ providers, configuration, state }: Project): Provider[] {
  const types = [
    ...[...configuration.instances.values()].map(({ block }) => block.labels[0] ?? ""),
    ...(state?.instances ?? []).map(({ type }) => type),
  ];
  return unique([...providers.map(({ provider }) => provider), ...types.flatMap((type) => providerOf(type) ?? [])]);
}

export function checkProviders(project: Project): Diagnostic[] {
  const init = cure`Run ${command(project.binary.name, "init")}, and commit .terraform.lock.hcl.`;
  const providers = providersOf(project);
  if (providers.length === 0)
    return [warn("provider", "the configuration uses no Proxmox provider", cure`If a remote module does: ${init}`)];
  return providers.map((provider) => {
    const { text, from } = project.versionOf(provider);
    const name = `${provider.name}/proxmox`;
    if (from === "lock file") return ok("provider", `${name} ${text} (from the lock file)`);
    const detail = `${name} is taken to be ${text} (${from === "nothing" ? "nothing names a version" : `from the ${from}`})`;
    return warn("provider", detail, init);
  });
}

export function checkBackend({ configuration: { root, working, deployment }, options }: Project): Diagnostic {
  if (options.stateFile) return ok("backend", `the file ${options.stateFile} (from --state)`);
  const block = backendBlockOf(root.definition);
  const kind = block?.labels[0] ?? block?.type ?? (working.unit ? "as Terragrunt sets it" : "local");
  return ok("backend", `${kind}, workspace "${deployment.workspace}"`);
}

/** Whether `apply` and `exec` can put the clone gate before the provider. */
export function checkGate(project: Project): Diagnostic[] {
  const { obstacles, throttles, notes } = survey(project.options, [project]);
  const warnings = [
    ...throttles
      .filter(({ limit }) => limit < USUAL_PARALLELISM)
      .map((each) => describeThrottle(each, USUAL_PARALLELISM)),
    ...notes,
  ];
  if (obstacles.length === 0)
    return [ok("gate", "apply can be gated"), ...warnings.map((detail) => warn("gate", detail))];
  return obstacles.map(({ message, cures }) =>
    warn("gate", `apply cannot be gated, and runs with -parallelism=1: ${message}`, cures),
  );
}
