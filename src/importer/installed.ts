import { existsSync } from "node:fs";
import { join } from "node:path";
import { callsTo, dataDirectoryOf } from "../hcl/configuration/configuration.ts";
import { type Requirement, requirementsOf } from "../hcl/configuration/requirements.ts";
import { parseFile } from "../hcl/syntax/parse.ts";
import { blocksOfType, constantOf } from "../hcl/syntax/walk.ts";
import type { Project } from "../project/project.ts";
import type { ConfiguredProvider } from "../project/provider-blocks.ts";
import { providerRequiredBy } from "../project/provider-blocks.ts";
import type { Provider } from "../providers/schema.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

/** A provider as the binary knows it. */
export interface Plugin {
  /** `host/namespace/type`. */
  readonly source: string;
  /** Present if `init` has installed it in the root module, and tfpx may run the binary. */
  readonly installed?: { readonly version: string; readonly directory: string; readonly lockFile: string } | undefined;
}

function shortSourceOf({ configuration, providers }: Project, provider: Provider): string {
  const sources = configuration.modules.flatMap(({ definition }) => requirementsOf(definition));
  const isOurs = (each: Requirement): boolean => providerRequiredBy(providers, each) === provider;
  const { source } = provider.importer;
  return sources.some((each) => each.source === source) ? source : (sources.find(isOurs)?.source ?? source);
}

export function pluginOf(project: Project, provider: Provider): Plugin {
  const { configuration, files, options, state } = project;
  const short = shortSourceOf(project, provider);
  const lock = files.read(join(options.directory, LOCK_FILE));
  const locked =
    lock && blocksOfType(parseFile(lock), "provider").find(({ labels }) => labels[0]?.endsWith(`/${short}`));
  const inState = state?.instances.find((each) => each.provider.source === short)?.provider.text;
  const registry = configuration.deployment.dialect === "tofu" ? "registry.opentofu.org" : "registry.terraform.io";
  const source = locked?.labels[0] ?? /provider\["([^"]+)"\]/.exec(inState ?? "")?.[1] ?? `${registry}/${short}`;
  const version = String(constantOf(locked?.body.attributes.get("version")?.value));
  const directory = join(dataDirectoryOf(configuration.deployment), "providers");
  const canRun =
    lock && !options.stateFile && !configuration.working.unit && existsSync(join(directory, source, version));
  return { source, installed: canRun ? { version, directory, lockFile: lock.text } : undefined };
}

/** How state names a provider block, or without one the root module's default. */
export function referenceInState({ source }: Plugin, block: ConfiguredProvider | undefined): string {
  const modules = block ? callsTo(block.instance.module).map(({ name }) => `${name}.`) : [];
  return `${modules.join("")}provider["${source}"]${block?.alias ? `.${block.alias}` : ""}`;
}
