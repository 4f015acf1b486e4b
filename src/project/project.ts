import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Destination } from "../changes/change-set.ts";
import { Sources } from "../changes/sources.ts";
import { within } from "../hcl/budget.ts";
import type { Configuration, Deployment } from "../hcl/configuration/configuration.ts";
import { readDefinition } from "../hcl/configuration/definition.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { instanceFinder } from "../hcl/configuration/moved.ts";
import { terraformBlocks } from "../hcl/configuration/requirements.ts";
import { isAutoLoaded, readVariableFile } from "../hcl/configuration/root-inputs.ts";
import { holdsConfiguration, UNIT_FILE, workingDirectory } from "../hcl/configuration/working-directory.ts";
import { diskFiles, fileNamesIn } from "../hcl/files.ts";
import type { Files } from "../hcl/source.ts";
import { type ConnectionFlags, type ResolvedConnection, resolveConnection } from "../providers/connection/resolve.ts";
import type { Provider } from "../providers/schema.ts";
import { evaluateDeployment } from "../rewrite/context.ts";
import { groupBy, remember, unique } from "../support/collections.ts";
import { command, mention } from "../support/cure.ts";
import { attempt, UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";
import { covers, formatAddress, type InstanceKey, parseTarget } from "../terraform/address.ts";
import { planArguments, type VariableArgument } from "../terraform/arguments.ts";
import { Binary } from "../terraform/binary.ts";
import { openState } from "../terraform/open-state.ts";
import type { ProviderReference, State } from "../terraform/state.ts";
import { currentWorkspace } from "../terraform/workspaces.ts";
import {
  type ConfiguredProvider,
  configuredProviders,
  providerInConfiguration,
  providerInState,
  settingsOf,
} from "./provider-blocks.ts";
import { type ProviderVersion, versionOf } from "./versions.ts";

export interface ProjectOptions {
  /** The root module or Terragrunt unit: absolute, with links resolved. */
  readonly directory: string;
  readonly cwd: string;
  readonly env: Environment;
  readonly variables: readonly VariableArgument[];
  readonly stateFile?: string | undefined;
  readonly binary?: string | undefined;
  readonly connection: ConnectionFlags;
}

function loadDeployment(files: Files, options: ProjectOptions, state?: State): Configuration {
  const { directory, env } = options;
  if (!holdsConfiguration(files, directory)) {
    throw new UserError(
      `${directory}: no .tf, .tofu or ${UNIT_FILE} file here`,
      "Run tfpx in a root module, or name one with --chdir.",
    );
  }
  const byBlock = groupBy(state?.instances ?? [], (instance) => formatAddress({ ...instance, key: undefined }));
  const deployment: Deployment = {
    directory,
    env,
    workspace: currentWorkspace(directory, env),
    variables: [...planArguments(env), ...options.variables],
    dialect: new Binary(options).name === "terraform" ? "terraform" : "tofu",
    knownKeys: (block) => byBlock.get(block)?.map(({ key }) => key) ?? moduleKeys(state, block),
  };
  const configuration = evaluateDeployment(files, deployment);
  const { unit } = configuration.working;
  if (!unit?.problem) return configuration;
  throw new UserError(
    `${unit.file.path}: ${unit.problem.reason}`,
    `Run ${mention(command("terragrunt", "init"))} there, with the environment that \`plan\` gets.`,
  );
}

function moduleKeys(state: State | undefined, call: string): InstanceKey[] | undefined {
  const depth = parseTarget(call).module.length;
  const inside = state?.instances.filter(({ module }) => covers(call, module)) ?? [];
  return inside.length === 0
    ? undefined
    : unique(inside.map(({ module }) => parseTarget(module).module[depth - 1]?.key));
}

function parseAll(files: Files, directory: string): void {
  const variableFiles = fileNamesIn(files, directory).filter(isAutoLoaded);
  attempt(() =>
    within(undefined, () => {
      readDefinition(files, directory, "tofu");
      for (const name of variableFiles) readVariableFile(files, join(directory, name));
    }),
  );
}

/** Where changes are written. Opening it reads nothing. */
export function destinationOf(
  options: ProjectOptions & { readonly mayCreate?: boolean },
  store = openState(options),
): Destination {
  const encrypted = (): boolean => {
    const { files, directory, unit } = workingDirectory(diskFiles(), options);
    return !!unit?.encrypted || terraformBlocks(readDefinition(files, directory, "tofu"), "encryption").length > 0;
  };
  return { directory: options.directory, store: store.encryptedIf(encrypted), sources: new Sources() };
}

/** One root module or unit: its configuration, its state, and the ways to its clusters. */
export class Project {
  readonly configuration: Configuration;
  readonly binary: Binary;
  readonly providers: readonly ConfiguredProvider[];
  /** The block instance for an address in state. */
  readonly instanceOf: (address: string) => Instance | undefined;
  private readonly versions = new Map<Provider, ProviderVersion>();
  private readonly connections = new Map<object, ResolvedConnection>();

  /** @param state Leave it out to work from the configuration alone. */
  constructor(
    readonly options: ProjectOptions,
    readonly state?: State,
    readonly files: Files = diskFiles(),
  ) {
    this.configuration = loadDeployment(this.files, options, state);
    this.binary = new Binary(options);
    this.providers = configuredProviders(this.configuration);
    this.instanceOf = instanceFinder(this.configuration);
  }

  static async open(
    options: ProjectOptions,
    { store, sources }: Destination = destinationOf(options),
  ): Promise<Project> {
    const files = sources?.read() ?? diskFiles();
    // While the binary starts and pulls, the files can be parsed; the parser keeps its results.
    const parsing = setImmediate().then(() => parseAll(files, options.directory));
    const [state] = await Promise.all([store.read(), parsing]);
    return new Project(options, state, files);
  }

  versionOf(provider: Provider): ProviderVersion {
    return remember(this.versions, provider, () => versionOf(provider, this.configuration, this.state));
  }

  /** The connection of a provider block, or without one of the flags and the environment. */
  connectionOf(provider: Provider, block: ConfiguredProvider | undefined): ResolvedConnection {
    const { connection: flags, env, cwd, directory } = this.options;
    return remember(this.connections, block ?? provider, () =>
      resolveConnection({
        flags,
        env,
        cwd,
        block: settingsOf(provider, this.versionOf(provider).version, block, directory),
      }),
    );
  }

  /** The connection that the next plan uses for a resource. */
  connectionFor(provider: Provider, instance: Instance | undefined, stored?: ProviderReference): ResolvedConnection {
    const inState = stored && providerInState(this.providers, provider, stored);
    const block = inState ?? (instance && providerInConfiguration(this.providers, instance));
    if (!block && stored?.alias && !this.options.connection.endpoint?.length) {
      // The environment is for the default block, and may name another cluster.
      throw new UserError(
        `${this.options.directory}: the provider block with the alias "${stored.alias}" was not found`,
        "Restore it, or pass --endpoint.",
      );
    }
    return this.connectionOf(provider, block);
  }
}
