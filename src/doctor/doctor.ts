import { holdsConfiguration } from "../hcl/configuration/working-directory.ts";
import { diskFiles } from "../hcl/files.ts";
import { managedGuests } from "../project/guests.ts";
import { destinationOf, Project, type ProjectOptions } from "../project/project.ts";
import { type ResolvedConnection, resolveConnection } from "../providers/connection/resolve.ts";
import { groupBy } from "../support/collections.ts";
import { attempt, UserError } from "../support/errors.ts";
import { counted, listed } from "../support/text.ts";
import { observeCluster } from "./cluster.ts";
import { failed, type Observation, ok, type Section } from "./observation.ts";
import { observeBackend, observeBinary, observeGate, observeProviders, providersOf } from "./root-module.ts";

/** One way to a cluster. */
interface CandidateEdit {
  readonly name: string;
  readonly connection: ResolvedConnection | UserError;
}

function waysOf(options: ProjectOptions, project: Project | undefined): CandidateEdit[] {
  const ways = (project ? providersOf(project) : []).flatMap((provider) => {
    const blocks = project?.providers.filter((block) => block.provider === provider) ?? [];
    return (blocks.length > 0 ? blocks : [undefined]).map((block) => ({
      name: block?.instance.address ?? `${provider.name}/proxmox`,
      connection: attempt(() => (project as Project).connectionOf(provider, block)),
    }));
  });
  if (ways.length > 0) return ways;
  const { connection: flags, env, cwd } = options;
  return [{ name: "the flags and the environment", connection: attempt(() => resolveConnection({ flags, env, cwd })) }];
}

function vmidsBehind({ key }: ResolvedConnection, project: Project | undefined): number[] {
  const vmids = attempt(() =>
    (project ? managedGuests(project) : [])
      .filter(({ provider, instance, state }) => project?.connectionFor(provider, instance, state.provider).key === key)
      .map(({ stored }) => stored.vmid),
  );
  return vmids instanceof UserError ? [] : vmids;
}

async function observeWays(options: ProjectOptions, project: Project | undefined): Promise<Section[]> {
  const groups = groupBy(waysOf(options, project), ({ connection }) =>
    connection instanceof UserError ? connection.message : connection.key,
  );
  return Promise.all(
    [...groups.values()].map(async (ways) => {
      const { connection } = ways[0] as CandidateEdit;
      return {
        title: `Connection of ${listed(ways.map(({ name }) => name))}`,
        observations:
          connection instanceof UserError
            ? [failed("settings", connection)]
            : await observeCluster(connection, options.env, vmidsBehind(connection, project)),
      };
    }),
  );
}

/** A state that cannot be read does not hide what the configuration has to say. */
async function withState(bare: Project): Promise<[Project, Observation]> {
  try {
    const project = new Project(bare.options, await destinationOf(bare.options).store.read());
    const detail = project.state
      ? `readable, with ${counted(managedGuests(project).length, "guest")}`
      : "there is none yet";
    return [project, ok("state", detail)];
  } catch (error) {
    return [bare, failed("state", error)];
  }
}

async function observeRoot(options: ProjectOptions): Promise<[Project | undefined, Observation[]]> {
  if (!holdsConfiguration(diskFiles(), options.directory)) {
    const nextStep = "Run this in a root module, or name one with --chdir, to test its providers and state too.";
    return [undefined, [{ check: "configuration", verdict: "warning", detail: "there is none here", nextStep }]];
  }
  const bare = attempt(() => new Project(options));
  if (bare instanceof UserError) return [undefined, [failed("configuration", bare)]];
  const [project, state] = await withState(bare);
  const unreadable = project.configuration.root.definition.unreadable.map(({ error }) =>
    failed("configuration", error),
  );
  const guarded = (check: string, observe: (project: Project) => Observation[]): Observation[] => {
    const result = attempt(() => observe(project));
    return result instanceof UserError ? [failed(check, result)] : result;
  };
  const gate = guarded("gate", (each) => (providersOf(each).length > 0 ? observeGate(each) : []));
  return [project, [...unreadable, ...guarded("provider", observeProviders), observeBackend(project), state, ...gate]];
}

/** Tests all that the other commands depend on. It only reads. */
export async function diagnose(options: ProjectOptions): Promise<Section[]> {
  const [binary, [project, observations]] = await Promise.all([
    observeBinary(options).catch((error) => failed("binary", error)),
    observeRoot(options),
  ]);
  return [{ title: "Root module", observations: [binary, ...observations] }, ...(await observeWays(options, project))];
}
