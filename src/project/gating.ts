import { terraformBlocks } from "../hcl/configuration/requirements.ts";
import { givenEndpoints } from "../providers/connection/resolve.ts";
import { type Route, routeOf } from "../providers/gating.ts";
import { PROVIDERS, providerOf } from "../providers/registry.ts";
import type { Provider, ProviderTraits } from "../providers/schema.ts";
import { NEWEST, type Version } from "../providers/version.ts";
import { proxyFor } from "../pve/transport/proxy.ts";
import { unique } from "../support/collections.ts";
import { mention, nextStepOf, tfpx } from "../support/cure.ts";
import { type Diagnostic, warning } from "../support/diagnostic.ts";
import { attempt, UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";
import { locationOf } from "../support/location.ts";
import type { Project, ProjectOptions } from "./project.ts";
import { type ConfiguredProvider, settingsOf } from "./provider-blocks.ts";

/** Whether and how a run can be gated. Making one contacts nothing. */
export interface Survey {
  /** Those that the gate can take. */
  readonly routes: readonly Route[];
  readonly traits: ReadonlyMap<Provider["name"], ProviderTraits>;
  /** From `--endpoint`, in place of the routes' own addresses. */
  readonly endpoints: readonly string[];
  /** With any of these, the run falls back to `-parallelism=1`. */
  readonly obstacles: readonly Diagnostic[];
  /** Provider blocks that limit the run by themselves. */
  readonly throttles: readonly Throttle[];
  /** What the user should know although it stops nothing. */
  readonly notes: readonly string[];
}

interface Throttle {
  readonly provider: Provider["name"];
  readonly location: string;
  readonly argument: string;
  readonly limit: number;
  readonly isDefault: boolean;
}

interface ProviderUse {
  readonly provider: Provider;
  /** Undefined for a provider that the command may use, in a configuration that was not found. */
  readonly version?: Version;
  readonly block?: ConfiguredProvider;
}

export interface SurveyOptions {
  /** For a command that may run other configurations than these. */
  readonly isOpenEnded?: boolean;
  readonly platform?: string;
}

export function survey(
  options: ProjectOptions,
  projects: readonly Project[],
  { isOpenEnded = false, platform = process.platform }: SurveyOptions = {},
): Survey {
  const { connection: flags, env, cwd, directory } = options;
  const known = projects.flatMap(usesOf);
  const uses: ProviderUse[] = [...known, ...(isOpenEnded ? PROVIDERS.map((provider) => ({ provider })) : [])];
  const found = uses.map((use) => {
    const version = use.version ?? NEWEST;
    const block = settingsOf(use.provider, version, use.block, directory);
    const { route, obstacle } = routeOf({ flags, env, cwd, block }, version, platform);
    const traits = use.provider.traits(use.version);
    return {
      use,
      route,
      traits,
      location: block.location,
      obstacle: obstacle ?? proxyObstacle(route, traits, env),
    };
  });
  const named = found.filter(({ use, route }) => (known.length > 0 ? use.version : route.url));
  const likely = named.length > 0 ? named : found;
  const open = found.filter(({ obstacle }) => !obstacle);
  const obstacles = [...likely.flatMap(({ obstacle }) => obstacle ?? []), ...projects.flatMap(remoteObstacles)];
  return {
    // The environment's endpoint is only a default, which a block that was not found may overrule.
    routes: open.flatMap((each) => [
      ...(each.route.url && !likely.includes(each) ? [] : [each.route]),
      ...(each.route.url && !each.use.version ? [{ ...each.route, url: undefined }] : []),
    ]),
    // The last entry counts, which for an open-ended command is the one that suits any version.
    traits: new Map(open.map(({ use, traits }) => [use.provider.name, traits])),
    endpoints: givenEndpoints({ flags, env, cwd })?.urls ?? [],
    obstacles: [...new Map(obstacles.map((obstacle) => [obstacle.message, obstacle])).values()],
    throttles: open.flatMap(({ use, traits, location }) => throttleOf(use, traits, location)),
    notes: unique(
      open
        .filter(({ use, route, traits }) => use.version && !route.url && !traits.proxyVariable)
        .map(
          ({ location }) =>
            `${location}: the endpoint is not known before the run, so the gate takes any host on port 8006 or named by --endpoint for the cluster`,
        ),
    ),
  };
}

function usesOf(project: Project): ProviderUse[] {
  const types = project.configuration.modules.flatMap(({ definition }) => [...definition.blocks.keys()]);
  return PROVIDERS.flatMap((provider) => {
    const { version } = project.versionOf(provider);
    const blocks = project.providers.filter((block) => block.provider === provider);
    if (blocks.length > 0) return blocks.map((block) => ({ provider, version, block }));
    return types.some((name) => providerOf(name.split(".")[0] ?? "") === provider) ? [{ provider, version }] : [];
  });
}

/** The gate could not chain a SOCKS proxy, and must not go round it. */
function proxyObstacle({ proxy }: Route, { proxyVariable }: ProviderTraits, env: Environment): Diagnostic | undefined {
  const { HTTPS_PROXY, https_proxy } = proxyVariable ? {} : env;
  const fault = attempt(() => proxyFor(new URL("https://cluster"), proxy, { HTTPS_PROXY, https_proxy }));
  return fault instanceof UserError
    ? warning("not-gated", undefined, fault.message, "Use an HTTP proxy, which the gate can chain.")
    : undefined;
}

function remoteObstacles({ configuration, options }: Project): Diagnostic[] {
  if (options.env.TF_FORCE_LOCAL_BACKEND) return [];
  const { definition } = configuration.root;
  const backends = terraformBlocks(definition, "backend").filter(({ labels }) => labels[0] === "remote");
  return [...terraformBlocks(definition, "cloud"), ...backends].map((block) =>
    warning(
      "not-gated",
      undefined,
      `${locationOf(block)}: with remote execution the provider does not run on this machine`,
      "Set TF_FORCE_LOCAL_BACKEND=1 to run it here, or set TFE_PARALLELISM=1 in the workspace and apply without tfpx.",
    ),
  );
}

function throttleOf(
  { provider, version, block }: ProviderUse,
  { throttle }: ProviderTraits,
  location: string,
): Throttle[] {
  if (!throttle || !version) return [];
  const value = block?.instance.argument(throttle.argument);
  if (value?.kind === "unknown") return [];
  const given = value?.kind === "number" || value?.kind === "string" ? Number(value.value) : undefined;
  const limit = given ?? throttle.byDefault;
  return [{ provider: provider.name, location, argument: throttle.argument, limit, isDefault: given === undefined }];
}

export function describeThrottle({ location, argument, limit, isDefault }: Throttle, wanted: number): string {
  const setting = `${argument} is ${limit}${isDefault ? " by default" : ""}`;
  return `${location}: ${setting}, so the provider itself takes ${limit === 1 ? "one guest" : `${limit} guests`} at a time. Behind the gate, ${argument} = ${wanted} is safe.`;
}

export function describeObstacles({ obstacles, endpoints }: Survey): string[] {
  const unheeded = endpoints.length > 0 ? " The provider will use its own endpoint, not --endpoint." : "";
  return obstacles.map(
    (obstacle) =>
      `warning: the gate cannot intercept, so this runs with -parallelism=1: ${obstacle.message}. ${nextStepOf(obstacle)}${unheeded}`,
  );
}

export const USUAL_PARALLELISM = 10;

export const UNSEEN = `warning: no request to a cluster came through the gate, so nothing was scheduled. ${mention(tfpx("doctor"))} says whether a configuration can be gated.`;
