import { basename, dirname, relative, resolve } from "node:path";
import type { Configuration, Deployment } from "../hcl/configuration/configuration.ts";
import { readDefinition } from "../hcl/configuration/definition.ts";
import { isAutoLoaded, readVariableFile, type VariableOption } from "../hcl/configuration/root-inputs.ts";
import { same } from "../hcl/evaluate/fingerprint.ts";
import type { Files } from "../hcl/source.ts";
import { findUnknown, type Value } from "../hcl/values.ts";
import { connectionArguments } from "../providers/connection/layers.ts";
import { providerOf } from "../providers/registry.ts";
import { evaluateDeployment, isInside, type Neighbour } from "../rewrite/site.ts";
import { attempt, UserError } from "../support/errors.ts";
import { DEFAULT_WORKSPACE, localWorkspaces } from "../terraform/workspaces.ts";
import { configuredProviders } from "./provider-blocks.ts";
import type { Repository } from "./repository.ts";

const NOT_FOR_USE = /example|sample|template|changeme/i;

function namesSetBy(files: Files, path: string): string[] {
  const body = attempt(() => readVariableFile(files, path));
  return body instanceof UserError ? [] : [...body.attributes.keys()];
}

/** The variable files that someone could pass to a root module: those below it, and others that set only its variables. */
function variableFilesFor(files: Files, repository: Repository, directory: string): string[] {
  const definition = attempt(() => readDefinition(files, directory, "tofu"));
  if (definition instanceof UserError) return [];
  return repository.paths.filter((path) => {
    if (!/\.tfvars(\.json)?$/.test(path) || NOT_FOR_USE.test(relative(directory, path))) return false;
    const owner = repository.roots.find((root) => root === dirname(path));
    if (owner && (owner !== directory || isAutoLoaded(basename(path)))) return false;
    const declared = namesSetBy(files, path).map((name) => definition.blocks.has(`var.${name}`));
    return declared.includes(true) && (isInside(directory, path) || !declared.includes(false));
  });
}

/** What tells one deployment from another: which guests it has, their names and places, and the cluster. */
function identityOf(configuration: Configuration): Map<string, (Value | undefined)[]> {
  const identity = new Map<string, (Value | undefined)[]>();
  for (const [address, instance] of configuration.instances) {
    const [type = ""] = instance.block.labels;
    const guest = instance.block.type === "resource" && providerOf(type)?.guestTypes.get(type);
    if (!guest || instance.key === "*") continue;
    identity.set(
      address,
      [guest.vmidArgument, guest.nameArgument, ...guest.nodeArguments].map((path) => instance.arguments().get(path)),
    );
  }
  for (const { provider, instance } of configuredProviders(configuration)) {
    identity.set(
      instance.address,
      connectionArguments(provider.name)
        .slice(0, 1)
        .map((endpoint) => instance.argument(endpoint)),
    );
  }
  return identity;
}

function describesOtherGuests(files: Files, own: Configuration, other: Deployment): boolean {
  const configuration = attempt(() => evaluateDeployment(files, other));
  if (configuration instanceof UserError) return false;
  const ours = identityOf(own);
  const differ = (a?: Value, b?: Value): boolean => !!a && !!b && !findUnknown(a) && !findUnknown(b) && !same(a, b);
  return [...identityOf(configuration)].some(
    ([address, values]) => ours.get(address)?.some((value, index) => differ(value, values[index])) ?? true,
  );
}

function mentions(path: string, workspace: string): boolean {
  const words = (text: string): string => `/${text.split(/[^\p{L}\p{N}]+/u).join("/")}/`;
  return words(path).includes(words(workspace));
}

/** The same root module with another variable file, which replaces the given one that sets the same variables. */
function otherVariableFiles(
  files: Files,
  repository: Repository,
  own: Configuration,
): (Neighbour & { path: string })[] {
  const { deployment } = own;
  const pathOf = ({ kind, value }: VariableOption): string | undefined =>
    kind === "var-file" ? resolve(deployment.directory, value) : undefined;
  const given = deployment.variables.map(pathOf);
  return variableFilesFor(files, repository, deployment.directory).flatMap((path) => {
    if (given.includes(path)) return [];
    const names = new Set(namesSetBy(files, path));
    const overlaps = given.map((each) => (each ? namesSetBy(files, each).filter((name) => names.has(name)).length : 0));
    const replaced = overlaps.some(Boolean) ? overlaps.lastIndexOf(Math.max(...overlaps)) : overlaps.length;
    const other = {
      ...deployment,
      knownKeys: undefined,
      variables: deployment.variables.toSpliced(replaced, 1, { kind: "var-file", value: path }),
    };
    // A file that only adds to ours, such as one of secrets, is no other deployment.
    const isOther = replaced < overlaps.length || describesOtherGuests(files, own, other);
    return isOther
      ? [{ label: `the deployment that uses ${path}`, deployment: other, path: relative(deployment.directory, path) }]
      : [];
  });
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
    ...byFile.map((each) => {
      const workspace = workspaces.find((name) => mentions(each.path, name)) ?? deployment.workspace;
      return { ...each, deployment: { ...each.deployment, workspace } };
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
  const env = Object.fromEntries(
    Object.entries(own.deployment.env).filter(([name]) => !/^TF_(VAR_|DATA_DIR)/.test(name)),
  );
  const others = repository.roots.filter((root) => root !== own.deployment.directory);
  return [
    ...siblings(files, repository, own, workspaces),
    ...others.flatMap((root) => deploymentsOf(files, repository, root, env)),
  ];
}
