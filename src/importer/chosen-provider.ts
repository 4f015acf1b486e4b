import { join } from "node:path";
import { requirementsOf, terraformBlocks } from "../hcl/configuration/requirements.ts";
import { holdsConfiguration } from "../hcl/configuration/working-directory.ts";
import { diskFiles, overlay } from "../hcl/files.ts";
import { Project, type ProjectOptions } from "../project/project.ts";
import type { ConfiguredProvider } from "../project/provider-blocks.ts";
import { providerRequiredBy } from "../project/provider-blocks.ts";
import { PROVIDERS } from "../providers/registry.ts";
import type { Provider } from "../providers/schema.ts";
import { parseVersion, type Version } from "../providers/version.ts";
import { unique } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import type { State } from "../terraform/state.ts";

export const REQUIREMENTS_FILE = "providers.tf";

/** The provider that new blocks are written for. */
export interface ChosenProvider {
  readonly provider: Provider;
  readonly version: Version;
  readonly block: ConfiguredProvider | undefined;
  /** For the `provider` argument, where a block needs one. */
  readonly reference: string | undefined;
  /** False if the root module does not require the provider yet. */
  readonly isRequired: boolean;
}

export interface ProviderFlags {
  readonly provider?: string | undefined;
  readonly alias?: string | undefined;
}

/** Takes an empty directory for a root module with nothing in it. */
export function openProject(options: ProjectOptions, state: State | undefined): Project {
  if (holdsConfiguration(diskFiles(), options.directory)) return new Project(options, state);
  const path = join(options.directory, REQUIREMENTS_FILE);
  return new Project(options, state, overlay(diskFiles(), new Map([[path, { path, text: "" }]])));
}

/** By local name. */
function requiredByRoot({ configuration, providers }: Project): Map<string, Provider> {
  const entries = requirementsOf(configuration.root.definition).flatMap((each) => {
    const provider = providerRequiredBy(providers, each);
    return provider ? [[each.localName, provider] as const] : [];
  });
  return new Map(entries);
}

/** The providers that new blocks could be written for without a new requirement. */
export function providersAtHand(project: Project): Provider[] {
  return unique(requiredByRoot(project).values());
}

function chooseProvider(project: Project, name: string | undefined): Provider {
  const candidates = name ? PROVIDERS.filter((each) => each.name === name) : providersAtHand(project);
  if (candidates[0] && candidates.length === 1) return candidates[0];
  throw new UserError(
    `${project.options.directory}: this root module requires ${candidates.length > 0 ? "both Proxmox providers" : "no Proxmox provider"}`,
    `Choose one with ${PROVIDERS.map((each) => `--provider ${each.name}`).join(" or ")}.`,
  );
}

function chooseBlock(project: Project, provider: Provider, alias: string | undefined): ConfiguredProvider | undefined {
  const blocks = project.providers.filter((each) => each.provider === provider && !each.instance.module.call);
  const chosen = blocks.find((each) => each.alias === alias) ?? (!alias && blocks.length === 1 ? blocks[0] : undefined);
  if (chosen?.instance.key !== undefined)
    throw new UserError(
      "tfpx cannot write blocks for a provider block with for_each",
      "Add a provider block without it, and name that one with --alias.",
      { at: chosen.instance.block },
    );
  if (chosen || (blocks.length === 0 && !alias)) return chosen;
  const aliases = listed(unique(blocks.flatMap((each) => each.alias ?? [])), 10);
  throw new UserError(
    alias ? `no provider block has the alias "${alias}"` : "every provider block has an alias",
    aliases ? `Choose among ${aliases} with --alias.` : "Leave out --alias.",
  );
}

export function chooseProviderBlock(project: Project, flags: ProviderFlags): ChosenProvider {
  const provider = chooseProvider(project, flags.provider);
  const localName = [...requiredByRoot(project)].find(([, each]) => each === provider)?.[0];
  const block = chooseBlock(project, provider, flags.alias);
  const reference = [localName ?? "proxmox", ...(block?.alias ? [block.alias] : [])].join(".");
  const found = project.versionOf(provider);
  const recommended =
    !localName && found.from === "nothing" ? parseVersion(provider.importer.recommended.version) : undefined;
  return {
    provider,
    version: recommended ?? found.version,
    block,
    reference: reference === "proxmox" ? undefined : reference,
    isRequired: !!localName,
  };
}

/** A module may have only one `required_providers` block. */
export function assertCanRequire({ configuration }: Project, { provider }: ChosenProvider): void {
  const [existing] = terraformBlocks(configuration.root.definition, "required_providers");
  if (!existing) return;
  throw new UserError(
    `the root module does not require ${provider.importer.source}`,
    "Add it to this block and run `init`, or import into another directory.",
    { at: existing },
  );
}
