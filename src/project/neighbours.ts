import { existsSync } from "node:fs";
import { basename, dirname, extname, relative, resolve } from "node:path";
import type { Configuration, Deployment } from "../hcl/configuration/configuration.ts";
import { isConfigurationFile, type ModuleDefinition, readDefinition } from "../hcl/configuration/definition.ts";
import { backendBlockOf } from "../hcl/configuration/requirements.ts";
import { isAutoLoaded, isVariableFile, readVariableFile } from "../hcl/configuration/root-inputs.ts";
import { same } from "../hcl/evaluate/fingerprint.ts";
import { fileNamesIn } from "../hcl/files.ts";
import type { Files } from "../hcl/source.ts";
import { findUnknown, type Value } from "../hcl/values.ts";
import { connectionArguments } from "../providers/connection/layers.ts";
import { guestTypeOf } from "../providers/registry.ts";
import { EditContext, evaluateDeployment, isInside, type Neighbour } from "../rewrite/context.ts";
import { remember, unique } from "../support/collections.ts";
import { ifPossible, ifValid } from "../support/errors.ts";
import { gitTop } from "../support/files.ts";
import { without } from "../support/io.ts";
import { Binary, type BinaryOptions } from "../terraform/binary.ts";
import { DEFAULT_WORKSPACE, localWorkspaces } from "../terraform/workspaces.ts";
import { guestBlocks } from "./guests.ts";
import { configuredProviders } from "./provider-blocks.ts";
import { OTHER_VARIABLES, type Repository, scanRepository } from "./repository.ts";

const NOT_FOR_USE = /example|sample|template|changeme|(^|[\\/._-])(old|bak|fixtures?)[\\/._-]|(^|[\\/])tests[\\/]/i;
/** Such a file may be a copy, or the deployment of a backup server. It counts unless it has our own guests. */
const PERHAPS_A_COPY = /(^|[\\/._-])(backups?|archived?)[\\/._-]/i;
/** Such a file completes a deployment, and does not make one. */
const SUPPLEMENT = /secret|credential|private|sensitive/i;

function namesSetBy(files: Files, path: string): string[] {
  return [...(ifValid(() => readVariableFile(files, path))?.attributes.keys() ?? [])];
}

function isPlainHcl(path: string): boolean {
  return path.endsWith(".hcl") && !basename(path).startsWith("terragrunt.");
}

/** `-var-file` takes any name, so the files that lie beside a given one and end like it are of its kind. */
function filesLike(files: Files, given: string | undefined, { blocks }: ModuleDefinition): string[] {
  if (!given || isVariableFile(given)) return [];
  const alike = fileNamesIn(files, dirname(given)).filter((name) => extname(name) === extname(given));
  return alike
    .map((name) => resolve(dirname(given), name))
    .filter(
      (path) => !NOT_FOR_USE.test(basename(path)) && namesSetBy(files, path).some((name) => blocks.has(`var.${name}`)),
    );
}

/**
 * The variable files that someone could pass to a root module: those below or above it, and others that set only its
 * variables. One in another module's directory counts only if it sets a required variable that none of the rest does.
 */
function variableFilesFor(files: Files, repository: Repository, directory: string): string[] {
  const definition = ifPossible(() => readDefinition(files, directory, "tofu"));
  if (!definition) return [];
  const fitting = repository.paths.filter((path) => {
    const isNamedSo = isVariableFile(path) || OTHER_VARIABLES.test(path);
    if (!(isNamedSo || isPlainHcl(path)) || NOT_FOR_USE.test(relative(directory, path))) return false;
    const declared = namesSetBy(files, path).map((name) => definition.blocks.has(`var.${name}`));
    const isNear = isNamedSo && (isInside(directory, path) || isInside(dirname(path), directory));
    return declared.includes(true) && (isNear || !declared.includes(false));
  });
  const hasOwner = (path: string): boolean => fileNamesIn(files, dirname(path)).some(isConfigurationFile);
  const own = fitting.filter((path) => dirname(path) === directory || !hasOwner(path));
  const given = new Set(own.flatMap((path) => namesSetBy(files, path)));
  const isLacking = (name: string): boolean =>
    !given.has(name) && definition.blocks.get(`var.${name}`)?.body.attributes.has("default") === false;
  return fitting.filter(
    (path) =>
      !(hasOwner(path) && isAutoLoaded(basename(path))) &&
      (own.includes(path) || namesSetBy(files, path).some(isLacking)),
  );
}

/** What tells one deployment from another: which guests it has, their names and places, and the cluster. */
function distinguishingValues(configuration: Configuration): Map<string, (Value | undefined)[]> {
  const identity = new Map<string, (Value | undefined)[]>();
  for (const { instance, type } of guestBlocks(configuration)) {
    const values = [type.vmidArgument, type.nameArgument, ...type.nodeArguments].map((path) =>
      instance.arguments().get(path),
    );
    if (instance.key !== "*") identity.set(instance.address, values);
  }
  for (const { provider, instance } of configuredProviders(configuration)) {
    const [endpoint = ""] = connectionArguments(provider.name);
    identity.set(instance.address, [instance.argument(endpoint)]);
  }
  return identity;
}

function describesOtherGuests(files: Files, own: Configuration, other: Deployment): boolean {
  const configuration = ifPossible(() => evaluateDeployment(files, other));
  if (!configuration) return false;
  const ours = distinguishingValues(own);
  const differ = (a?: Value, b?: Value): boolean => !!a && !!b && !findUnknown(a) && !findUnknown(b) && !same(a, b);
  return [...distinguishingValues(configuration)].some(
    ([address, values]) => ours.get(address)?.some((value, index) => differ(value, values[index])) ?? true,
  );
}

function mentions(path: string, workspace: string): boolean {
  const words = (text: string): string => `/${text.split(/[^\p{L}\p{N}]+/u).join("/")}/`;
  return words(path).includes(words(workspace));
}

function givenFiles({ directory, variables }: Deployment): (string | undefined)[] {
  return variables.map(({ kind, value }) => (kind === "var-file" ? resolve(directory, value) : undefined));
}

/** Whether a file makes a deployment of its own by setting some of these variables anew. */
function setsAnyOf(files: Files, path: string | undefined, names: readonly string[]): boolean {
  return !!path && !SUPPLEMENT.test(basename(path)) && namesSetBy(files, path).some((name) => names.includes(name));
}

/** The same root module with another variable file, in place of the last given one that sets the same variables. */
function otherVariableFiles(
  files: Files,
  repository: Repository,
  own: Configuration,
): (Neighbour & { path: string })[] {
  const { deployment } = own;
  const given = givenFiles(deployment);
  const alike = given.flatMap((path) => filesLike(files, path, own.root.definition));
  return unique([...variableFilesFor(files, repository, deployment.directory), ...alike]).flatMap((path) => {
    const isSupplement = SUPPLEMENT.test(basename(path));
    if (given.includes(path) || (isSupplement && given.some(Boolean))) return [];
    const replaced = given.findLastIndex((each) => setsAnyOf(files, each, namesSetBy(files, path)));
    const variables = deployment.variables.toSpliced(replaced < 0 ? given.length : replaced, 1, {
      kind: "var-file",
      value: path,
    });
    const other = { ...deployment, knownKeys: undefined, variables };
    const isTwin = replaced < 0 && !describesOtherGuests(files, own, other);
    if (isTwin && PERHAPS_A_COPY.test(relative(deployment.directory, path))) return [];
    return [
      {
        label: `the deployment that uses ${path}`,
        deployment: other,
        isTwin,
        path: relative(deployment.directory, path),
      },
    ];
  });
}

/** If a given file setsAnyOf the files that load by themselves, those describe a deployment too. */
function withoutVariableFiles(files: Files, { deployment }: Configuration): Neighbour[] {
  const automatic = fileNamesIn(files, deployment.directory).filter(isAutoLoaded);
  const names = automatic.flatMap((name) => namesSetBy(files, resolve(deployment.directory, name)));
  const given = givenFiles(deployment);
  const variables = deployment.variables.filter((_, index) => !setsAnyOf(files, given[index], names));
  if (variables.length === given.length) return [];
  return [
    { label: "the deployment without --var-file", deployment: { ...deployment, knownKeys: undefined, variables } },
  ];
}

/** A workspace is taken to use the variable file that is named after it. */
function siblings(
  files: Files,
  repository: Repository,
  own: Configuration,
  workspaces: readonly string[],
): Neighbour[] {
  const { deployment } = own;
  const byFile = otherVariableFiles(files, repository, own);
  const shared = deployment.variables.filter(
    ({ kind, value }) => kind === "var" || !mentions(value, deployment.workspace),
  );
  const variables = shared.length === deployment.variables.length ? deployment.variables : shared;
  return [
    ...withoutVariableFiles(files, own),
    ...byFile.map((each) => {
      const workspace = workspaces.find((name) => mentions(each.path, name)) ?? deployment.workspace;
      return {
        ...each,
        isTwin: each.isTwin && workspace === deployment.workspace,
        deployment: { ...each.deployment, workspace },
      };
    }),
    ...workspaces
      .filter((workspace) => !byFile.some(({ path }) => mentions(path, workspace)))
      .map((workspace) => ({
        label: `workspace "${workspace}"`,
        deployment: { ...deployment, knownKeys: undefined, workspace, variables },
      })),
  ];
}

function deploymentsOf(files: Files, repository: Repository, directory: string, env: Deployment["env"]): Neighbour[] {
  const plain: Deployment = { directory, workspace: DEFAULT_WORKSPACE, variables: [], env, dialect: "tofu" };
  const label = `the root module ${directory}`;
  return [
    ...localWorkspaces(directory).map((workspace) => ({ label, deployment: { ...plain, workspace } })),
    ...variableFilesFor(files, repository, directory).map((value) => ({
      label: `${label} with ${value}`,
      deployment: { ...plain, variables: [{ kind: "var-file" as const, value }] },
    })),
  ];
}

/** Every other deployment in the repository. @param workspaces The root module's other workspaces. */
export function neighboursOf(
  files: Files,
  repository: Repository,
  own: Configuration,
  workspaces: readonly string[],
): Neighbour[] {
  // What was set for this run says nothing about how the others are run.
  const env = without(own.deployment.env, /^TF_(VAR_|DATA_DIR)/);
  const others = repository.roots.filter((root) => root !== own.deployment.directory);
  return [
    ...siblings(files, repository, own, workspaces),
    ...others.flatMap((root) => deploymentsOf(files, repository, root, env)),
  ];
}

/** What the search for a root module's neighbours starts from. */
export interface RootModule {
  readonly options: BinaryOptions & { readonly stateFile?: string | undefined };
  readonly files: Files;
  readonly configuration: Configuration;
}

const [repositories, contexts] = [
  new WeakMap<RootModule, Repository>(),
  new WeakMap<RootModule, Promise<EditContext>>(),
];

/** Outside git, the repository is the least directory that holds all that the configuration reads. */
function topOf({ filesRead, deployment }: Configuration): string {
  const read = [...filesRead].filter((path) => !isVariableFile(path));
  let top = deployment.directory;
  while (!read.every((path) => isInside(top, path)) && dirname(dirname(top)) !== dirname(top)) top = dirname(top);
  return gitTop(deployment.directory) ?? top;
}

export function repositoryOf(root: RootModule): Repository {
  return remember(repositories, root, () =>
    scanRepository(root.files, topOf(root.configuration), root.options.env, true),
  );
}

async function otherWorkspaces({ configuration, options }: RootModule): Promise<string[]> {
  const { root, working, deployment } = configuration;
  const { directory, stateFile } = options;
  const isLocal = !working.unit && !backendBlockOf(root.definition);
  // Some backends have no workspaces, and fail when asked for them.
  const names =
    stateFile || isLocal
      ? localWorkspaces(directory)
      : await new Binary(options).workspaceList().catch(() => [DEFAULT_WORKSPACE]);
  const isDefaultUnused = isLocal && !stateFile && !existsSync(resolve(directory, "terraform.tfstate"));
  return names.filter((name) => name !== deployment.workspace && !(name === DEFAULT_WORKSPACE && isDefaultUnused));
}

function isUnordered(type: string, argument: string): boolean {
  return guestTypeOf(type)?.nodeArguments.includes(argument) ?? false;
}

/** An id that contains the node is left out: it is read to name the guest, and a refresh changes it whatever is edited. */
function aliasesOf(type: string, argument: string): readonly string[] {
  const guestType = guestTypeOf(type);
  return guestType?.nodeArguments.includes(argument) ? guestType.nodeOutputs.filter((name) => name !== "id") : [];
}

/** The configuration among its neighbours, ready to be edited. It searches the repository, so ask only when needed. */
export function editContextOf(root: RootModule): Promise<EditContext> {
  return remember(contexts, root, async () => {
    const { files, configuration } = root;
    const [workspaces, repository] = [await otherWorkspaces(root), repositoryOf(root)];
    const neighbours = neighboursOf(files, repository, configuration, workspaces);
    return new EditContext(files, configuration, { ...repository, neighbours, isUnordered, aliasesOf });
  });
}
