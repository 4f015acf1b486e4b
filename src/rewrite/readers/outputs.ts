// Outputs are no part of a plan's changes, but another root module or unit may read them from state.
import { dirname, join, resolve } from "node:path";
import type { Configuration, Deployment } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { backendBlockOf } from "../../hcl/configuration/requirements.ts";
import { type Difference, differences, takeSnapshot } from "../../hcl/configuration/snapshot.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import { same } from "../../hcl/evaluate/fingerprint.ts";
import { lazyObject } from "../../hcl/evaluate/scope.ts";
import { attributeOf } from "../../hcl/terragrunt/config.ts";
import { list, map, NULL, string, unknown, type Value } from "../../hcl/values.ts";
import { remember } from "../../support/collections.ts";
import { type EditContext, evaluateDeployment, isInside } from "../context.ts";

/** The attribute that holds the outputs, by the type of the data source. */
const OUTPUTS_IN = new Map([
  ["terraform_remote_state", ["outputs"]],
  ["tfe_outputs", ["values", "nonsensitive_values"]],
]);
/** The settings that tell one state from another in the same kind of backend. */
const STATE_NAMES = ["key", "prefix", "path", "address", "schema_name", "secret_suffix"];

function backendOf({ root, working: { unit } }: Configuration): { type: Value; config: Value } {
  if (unit && unit.remoteState.kind !== "null")
    return { type: attributeOf(unit.remoteState, "backend"), config: attributeOf(unit.remoteState, "config") };
  const block = backendBlockOf(root.definition);
  const settings = [...(block?.body.attributes.values() ?? [])];
  return {
    type: string(block ? (block.labels[0] ?? "remote") : "local"),
    config: map(settings.map(({ name, value }) => [name, evaluate(value, root.scope)])),
  };
}

/** False only if the data source is known to read some other state. */
function couldRead(source: Instance, producer: Configuration): boolean {
  const own = backendOf(producer);
  const [type = string("remote"), config = NULL] = [source.argument("backend"), source.argument("config")];
  const differ = (a: Value, b: Value): boolean =>
    // A workspace's state is often named by a prefix to the key.
    a.kind === "string" && b.kind === "string" && !a.value.endsWith(b.value) && !b.value.endsWith(a.value);
  if (differ(type, own.type) || differ(source.argument("workspace") ?? NULL, string(producer.deployment.workspace)))
    return false;
  if (!same(type, string("local")))
    return !STATE_NAMES.some((name) => differ(attributeOf(config, name), attributeOf(own.config, name)));
  const [path, ownPath] = [attributeOf(config, "path"), attributeOf(own.config, "path")];
  if (path.kind !== "string" || ownPath.kind === "unknown") return true;
  const [read, { directory }] = [resolve(source.module.evaluation.directory, path.value), producer.deployment];
  if (ownPath.kind === "string" && read === resolve(directory, ownPath.value)) return true;
  return dirname(read) === directory || isInside(join(directory, "terraform.tfstate.d"), read);
}

interface Inputs {
  readonly sources: readonly Instance[];
  /** The directories of a unit's dependencies; undefined for one that cannot be evaluated. */
  readonly dependencies: ReadonlySet<string | undefined>;
}

const inputs = new WeakMap<Configuration, Inputs>();

function inputsOf(context: EditContext, consumer: Configuration): Inputs {
  return remember(inputs, consumer, () => {
    const dependencies = new Set<string | undefined>();
    const dependency = (directory: string | undefined): undefined => void dependencies.add(directory);
    if (consumer.working.unit) evaluateDeployment(context.files, { ...consumer.deployment, dependency });
    const sources = [...consumer.instances.values()].filter(
      ({ block }) => block.type === "data" && OUTPUTS_IN.has(block.labels[0] ?? ""),
    );
    return { sources, dependencies };
  });
}

function outputsOf({ root }: Configuration): Value {
  const { blocks } = root.definition;
  const get = (name: string): Value =>
    blocks.has(`output.${name}`)
      ? root.named(`output.${name}`)
      : unknown("deferred", `output ${name} of another state`);
  const names = [...blocks.keys()].filter((name) => name.startsWith("output."));
  return lazyObject("outputs", get, () => [list(names.map((name) => root.named(name)))]);
}

/** The consumer as it evaluates with given outputs of the producer. Undefined if it does not read that state. */
function linking(
  context: EditContext,
  consumer: Configuration,
  producer: Configuration,
): ((outputs: Value) => Deployment) | undefined {
  const { sources, dependencies } = inputsOf(context, consumer);
  const linked = new Map(sources.filter((each) => couldRead(each, producer)).map((each) => [each.address, each]));
  const isProducer = (directory = producer.deployment.directory): boolean =>
    directory === producer.deployment.directory;
  if (linked.size === 0 && ![...dependencies].some((each) => isProducer(each))) return undefined;
  return (outputs) => ({
    ...consumer.deployment,
    stored: (address, path) =>
      OUTPUTS_IN.get(linked.get(address)?.block.labels[0] ?? "")?.includes(path) ? outputs : undefined,
    dependency: (directory) => (isProducer(directory) ? outputs : undefined),
  });
}

/** A difference in another deployment, once the changed outputs have been applied. */
export interface Downstream extends Difference {
  readonly label: string;
  readonly instance: Instance | undefined;
  readonly value: Value | undefined;
}

/** What differs in the deployments that read a deployment's outputs, and in those that read theirs. */
export function downstreamOf(
  context: EditContext,
  before: Configuration,
  after: Configuration,
  passed: readonly string[] = [],
): Downstream[] {
  const [old, now] = [outputsOf(before), outputsOf(after)];
  const upstream = [...passed, before.deployment.directory];
  const consumers = [...context.neighbours, { label: "this root module", configuration: context.configuration }];
  const links = consumers.flatMap(({ label, configuration }) => {
    const link = !upstream.includes(configuration.deployment.directory) && linking(context, configuration, before);
    return link ? { label, link } : [];
  });
  if (links.length === 0 || same(old, now)) return [];
  return links.flatMap(({ label, link }) => {
    const [was, is] = [evaluateDeployment(context.files, link(old)), evaluateDeployment(context.files, link(now))];
    const snapshot = takeSnapshot(is);
    const own = differences(takeSnapshot(was), snapshot).map((each) => {
      const value = snapshot.get(each.address)?.get(each.argument ?? "");
      return { ...each, label, value, instance: is.instances.get(each.address) };
    });
    return [...own, ...downstreamOf(context, was, is, upstream)];
  });
}
