import { holdsConfiguration } from "../hcl/configuration/working-directory.ts";
import { diskFiles } from "../hcl/files.ts";
import { Clusters } from "../project/clusters.ts";
import { managedGuests } from "../project/guests.ts";
import { explainUnreadable } from "../project/incomplete.ts";
import { explainHeld, findHeldIn } from "../project/keeping/held.ts";
import { destinationOf, Project, type ProjectOptions } from "../project/project.ts";
import { type ResolvedConnection, resolveConnection } from "../providers/connection/resolve.ts";
import { groupBy } from "../support/collections.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { attempt, ifPossible, UserError } from "../support/errors.ts";
import { counted, listed } from "../support/text.ts";
import { checkCluster } from "./cluster.ts";
import { checkBackend, checkBinary, checkGate, checkProviders, providersOf } from "./root-module.ts";
import { failed, ok, type Section, warn } from "./section.ts";

interface NamedConnection {
  readonly name: string;
  readonly connection: ResolvedConnection | UserError;
}

function connectionsOf(options: ProjectOptions, project: Project | undefined): NamedConnection[] {
  const named = (project ? providersOf(project) : []).flatMap((provider) => {
    const blocks = project?.providers.filter((block) => block.provider === provider) ?? [];
    return (blocks.length > 0 ? blocks : [undefined]).map((block) => ({
      name: block?.instance.address ?? `${provider.name}/proxmox`,
      connection: attempt(() => (project as Project).connectionOf(provider, block)),
    }));
  });
  if (named.length > 0) return named;
  const { connection: flags, env, cwd } = options;
  return [{ name: "the flags and the environment", connection: attempt(() => resolveConnection({ flags, env, cwd })) }];
}

function vmidsBehind({ key }: ResolvedConnection, project: Project | undefined): number[] {
  const vmids = ifPossible(() =>
    (project ? managedGuests(project) : [])
      .filter(({ provider, instance, state }) => project?.connectionFor(provider, instance, state.provider).key === key)
      .map(({ stored }) => stored.vmid),
  );
  return vmids ?? [];
}

async function checkConnections(options: ProjectOptions, project: Project | undefined): Promise<Section[]> {
  const groups = groupBy(connectionsOf(options, project), ({ connection }) =>
    connection instanceof UserError ? connection.message : connection.key,
  );
  return Promise.all(
    [...groups.values()].map(async (named) => {
      const { connection } = named[0] as NamedConnection;
      return {
        title: `Connection of ${listed(named.map(({ name }) => name))}`,
        lines:
          connection instanceof UserError
            ? [failed("settings", connection)]
            : await checkCluster(connection, options.env, vmidsBehind(connection, project)),
      };
    }),
  );
}

/** A state that cannot be read does not hide what the configuration has to say. */
async function withState(bare: Project): Promise<[Project, Diagnostic[]]> {
  try {
    const project = new Project(bare.options, await destinationOf(bare.options).store.read());
    const detail = project.state
      ? `readable, with ${counted(managedGuests(project).length, "guest")}`
      : "there is none yet";
    const unreadable = managedGuests(project).flatMap((guest) => explainUnreadable(project, guest) ?? []);
    const [first] = unreadable;
    if (!first) return [project, [ok("state", detail)]];
    const message = `${listed(unreadable.flatMap(({ address }) => address ?? []))}: ${first.message}`;
    return [project, [{ ...first, code: "state", address: undefined, message }]];
  } catch (error) {
    return [bare, [failed("state", error)]];
  }
}

async function checkRoot(options: ProjectOptions): Promise<[Project | undefined, Diagnostic[]]> {
  if (!holdsConfiguration(diskFiles(), options.directory)) {
    const advice = "Run this in a root module, or name one with --chdir, to test its providers and state too.";
    return [undefined, [warn("configuration", "there is none here", advice)]];
  }
  const bare = attempt(() => new Project(options));
  if (bare instanceof UserError) return [undefined, [failed("configuration", bare)]];
  const [project, state] = await withState(bare);
  const unreadable = project.configuration.root.definition.unreadable.map(({ error }) =>
    failed("configuration", error),
  );
  const guarded = (check: Diagnostic["code"], observe: (project: Project) => Diagnostic[]): Diagnostic[] => {
    const result = attempt(() => observe(project));
    return result instanceof UserError ? [failed(check, result)] : result;
  };
  const gate = guarded("gate", (each) => (providersOf(each).length > 0 ? checkGate(each) : []));
  return [project, [...unreadable, ...guarded("provider", checkProviders), checkBackend(project), ...state, ...gate]];
}

/** Silent unless `--keep-data` has left volumes with a holder. */
async function checkKeeping(project: Project | undefined): Promise<Section[]> {
  if (!project) return [];
  const lines = await findHeldIn(project, new Clusters({ env: project.options.env })).then(
    (found) =>
      explainHeld(found).map(({ address, message, ...rest }) => ({
        ...rest,
        message: address ? `${address}: ${message}` : message,
      })),
    (error) => [failed("volumes-held", error)],
  );
  return lines.length > 0 ? [{ title: "Kept data", lines }] : [];
}

/** Tests all that the other commands depend on. It only reads. */
export async function diagnose(options: ProjectOptions): Promise<Section[]> {
  const [binary, [project, lines]] = await Promise.all([
    checkBinary(options).catch((error) => failed("binary", error)),
    checkRoot(options),
  ]);
  const sections = await Promise.all([checkConnections(options, project), checkKeeping(project)]);
  return [{ title: "Root module", lines: [binary, ...lines] }, ...sections.flat()];
}
