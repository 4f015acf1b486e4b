import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { remember } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { parseJson } from "../../support/text.ts";
import type { VariableArgument } from "../../terraform/arguments.ts";
import { dataPath } from "../../terraform/workspaces.ts";
import { Budget, within } from "../budget.ts";
import { moduleDirectory, recording } from "../files.ts";
import type { Files } from "../source.ts";
import { constantOf } from "../syntax/walk.ts";
import type { Loading } from "../terragrunt/file.ts";
import { cachedCopies } from "../terragrunt/source.ts";
import { type Dialect, type ModuleDefinition, readDefinition } from "./definition.ts";
import type { Instance } from "./instance.ts";
import { type Evaluation, Module } from "./module.ts";
import { rootInputs } from "./root-inputs.ts";
import { type WorkingDirectory, workingDirectory } from "./working-directory.ts";

/** One way of running one root module or Terragrunt unit: all that decides what its text evaluates to. */
export interface Deployment {
  readonly directory: string;
  readonly workspace: string;
  /** Weakest first. */
  readonly variables: readonly VariableArgument[];
  readonly env: Environment;
  readonly dialect: Dialect;
  readonly knownKeys?: Evaluation["knownKeys"];
  readonly stored?: Evaluation["stored"];
  readonly dependency?: Loading["dependency"];
}

export interface Configuration {
  readonly deployment: Deployment;
  readonly working: WorkingDirectory;
  readonly root: Module;
  /** The root module and all below it. */
  readonly modules: readonly Module[];
  /** Every resource, data source, provider and module call, by address. */
  readonly instances: ReadonlyMap<string, Instance>;
  /** The files read so far; it grows as more is evaluated. */
  readonly filesRead: ReadonlySet<string>;
}

const DEEPEST_MODULE = 30;

/** The calls that lead to a module, outermost first. */
export function callsTo(module: Module): Instance[] {
  return module.call ? [...callsTo(module.call.module), module.call] : [];
}

function isLocalSource(source: string): boolean {
  return /^(\.\.?[\\/]|\/)/.test(source);
}

/** The directories of the local modules that a module calls by a constant source, with or without instances. */
export function localModulesOf({ directory, blocks }: ModuleDefinition): string[] {
  return [...blocks.values()].flatMap(({ type, body }) => {
    const source = type === "module" && constantOf(body.attributes.get("source")?.value);
    return typeof source === "string" && isLocalSource(source) ? moduleDirectory(directory, source) : [];
  });
}

export function dataDirectoryOf({ directory, env }: Pick<Deployment, "directory" | "env">): string {
  return dataPath(directory, env, "");
}

/** Terragrunt runs the binary in a copy of the unit's module, even of a local one. */
function whereInitRan(files: Files, { directory }: Deployment, working: WorkingDirectory): string {
  return (working.unit && cachedCopies(files, directory, working.unit.subdirectory)[0]) || working.directory;
}

function calleeFinder(files: Files, deployment: Deployment, working: WorkingDirectory): Evaluation["callee"] {
  const definitions = new Map<string, ModuleDefinition>();
  const located = new Map<string, string>();
  let installed: Map<string, string> | undefined;
  return (call) => {
    const calls = [...callsTo(call.module), call];
    if (calls.length > DEEPEST_MODULE) {
      throw new UserError(
        `modules are nested more than ${DEEPEST_MODULE} deep`,
        "Look for a module that calls itself.",
        { at: call.block },
      );
    }
    const [caller, source] = [call.module.definition.directory, call.argument("source")];
    installed ??= installedModules(files, whereInitRan(files, deployment, working), deployment.env);
    const directory =
      source?.kind === "string" && isLocalSource(source.value)
        ? remember(located, `${caller}\0${source.value}`, () => moduleDirectory(caller, source.value))
        : installed.get(calls.map(({ block }) => block.labels[0]).join("."));
    if (!directory || files.list(directory).length === 0) return undefined;
    return remember(definitions, directory, () => readDefinition(files, directory, deployment.dialect));
  };
}

/** Expands every block of a deployment. Arguments are evaluated when they are asked for. */
export function loadConfiguration(
  source: Files,
  deployment: Deployment,
  hooks: Pick<Evaluation, "intercept" | "assumed"> = {},
): Configuration {
  const budget = Budget.from(deployment.env);
  return within(budget, () => expandAll(source, deployment, { ...hooks, budget }));
}

function expandAll(
  source: Files,
  deployment: Deployment,
  hooks: Pick<Evaluation, "intercept" | "assumed" | "budget">,
): Configuration {
  const filesRead = new Set<string>();
  const working = workingDirectory(recording(source, filesRead), deployment);
  const { files, directory } = working;
  const { workspace, knownKeys, stored, env, dialect } = deployment;
  const callee = calleeFinder(files, deployment, working);
  const variables = [...working.variables, ...deployment.variables];
  const root = new Module(
    { files, directory, workspace, knownKeys, stored, callee, depth: 0, ...hooks },
    readDefinition(files, directory, dialect),
    rootInputs({ files, directory, env, variables, unit: working.unit }),
  );
  const modules = [root];
  const instances = new Map<string, Instance>();
  for (const module of modules) {
    for (const [name, block] of module.definition.blocks) {
      if (block.type === "variable" || block.type === "output") continue;
      for (const instance of module.expansion(name, block).instances) {
        instances.set(instance.address, instance);
        const child = instance.child();
        if (child) modules.push(child);
      }
    }
  }
  return { deployment, working, root, modules, instances, filesRead };
}

const manifestSchema = z.object({ Modules: z.array(z.object({ Key: z.string(), Dir: z.string() })) });

/** Where `init` put each module, by its dotted chain of call names. */
function installedModules(files: Files, root: string, env: Environment): Map<string, string> {
  const manifest = files.read(join(dataDirectoryOf({ directory: root, env }), "modules", "modules.json"));
  if (!manifest) return new Map();
  const { data } = manifestSchema.safeParse(parseJson(manifest.text));
  if (!data)
    throw new UserError(`${manifest.path}: not a list of installed modules`, "Delete it and run `init` again.");
  return new Map(data.Modules.map(({ Key, Dir }) => [Key, resolve(root, Dir)]));
}
