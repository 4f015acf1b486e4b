import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../hcl/block.ts";
import { blockLines } from "../hcl/block.ts";
import { isBlank } from "../providers/attributes.ts";
import { handOver } from "../providers/connection/layers.ts";
import { providerOf } from "../providers/registry.ts";
import type { Provider } from "../providers/schema.ts";
import type { Version } from "../providers/version.ts";
import type { Connection } from "../pve/connection.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { without } from "../support/io.ts";
import { listed } from "../support/text.ts";
import { parseAddress } from "../terraform/address.ts";
import { Binary, type BinaryOptions } from "../terraform/binary.ts";
import type { Plan, ResourceChange } from "../terraform/plan.ts";
import { withSecretDirectory } from "../terraform/secret-directory.ts";
import { type JsonObject, jsonObject } from "../terraform/state.ts";
import { StateDocument } from "../terraform/state-document.ts";
import { LOCK_FILE, type Plugin, referenceInState } from "./installed.ts";
import { requirementLines, resourceLines } from "./new-files.ts";

/** A block, and the attributes that state should start with for its guest. */
export interface BlockToPlan {
  readonly type: string;
  readonly fields: Fields;
  readonly ignored: readonly string[] | "all";
  readonly attributes: JsonObject;
  /** Attributes in which the guest is known to differ from the block, and which keep these values whatever is planned. */
  readonly unapplied?: JsonObject;
}

/** The attributes as the provider completed them, and what its next plan would do. */
export interface PlanResult {
  readonly attributes: JsonObject;
  readonly action: "nothing" | "update" | "replace";
  /** The arguments that cause it. */
  readonly causes: readonly string[];
}

export interface PlanSetup {
  readonly options: BinaryOptions;
  readonly version: Version;
  readonly provider: Provider;
  readonly plugin: Plugin & { readonly installed: NonNullable<Plugin["installed"]> };
  readonly connection: Connection;
  readonly endpoint: string;
}

/** What belongs to the user's root module, and would mislead a run in another. */
const ROOT_SPECIFIC = /^TF_(CLI_ARGS.*|WORKSPACE|DATA_DIR|ENCRYPTION|PLUGIN_CACHE_DIR)$/;
/** Past this many failures with no success, the fault is taken to be the run's and not a guest's. */
const MOST_FIRST_FAILURES = 3;

/** The top-level arguments that a plan would change. */
export function changedArguments({ before = {}, after = {}, afterUnknown }: ResourceChange): string[] {
  const unknown = jsonObject.safeParse(afterUnknown).data ?? {};
  return Object.keys({ ...before, ...after }).filter(
    (name) =>
      unknown[name] !== true &&
      !isDeepStrictEqual(before[name], after[name]) &&
      !(isBlank(before[name]) && isBlank(after[name])),
  );
}

function resultOf(change: ResourceChange | UserError | undefined): PlanResult | UserError {
  if (change instanceof UserError) return change;
  if (!change?.before)
    return new UserError("the provider does not find it", "Check that it still exists, and run tfpx again.");
  const { before: attributes, actions, replacePaths } = change;
  if (actions.includes("delete"))
    return { attributes, action: "replace", causes: replacePaths.map((path) => path.join(".")) };
  return { attributes, action: actions.includes("update") ? "update" : "nothing", causes: changedArguments(change) };
}

type Outcomes = Map<BlockToPlan, ResourceChange | UserError | undefined>;

/** A private root module that holds only the provider and the blocks to plan. It is planned, and never applied. */
class TemporaryModule {
  readonly binary: Binary;
  private hasSucceeded = false;
  private failures = 0;

  constructor(
    private readonly directory: string,
    private readonly setup: PlanSetup,
  ) {
    const { options, version, provider, plugin, connection, endpoint } = setup;
    const env = { ...without(options.env, ROOT_SPECIFIC), ...handOver(provider, connection, endpoint) };
    const settings = provider.importer.readingArguments(version);
    this.write(LOCK_FILE, plugin.installed.lockFile);
    this.write(
      "provider.tf",
      [
        ...requirementLines(plugin.source, plugin.installed.version),
        ...blockLines('provider "proxmox"', settings),
        "",
      ].join("\n"),
    );
    this.binary = new Binary({ ...options, directory, env, variables: [] });
  }

  /** One guest that the provider cannot read fails the whole plan, so halves are tried until it stands alone. */
  async isolate(blocks: readonly BlockToPlan[]): Promise<Outcomes> {
    if (blocks.length === 0) return new Map();
    const outcomes = await this.plan(blocks).catch(orUserError);
    this.hasSucceeded ||= !(outcomes instanceof UserError);
    if (!(outcomes instanceof UserError)) return outcomes;
    if (blocks.length > 1) {
      const half = blocks.length >> 1;
      return new Map([...(await this.isolate(blocks.slice(0, half))), ...(await this.isolate(blocks.slice(half)))]);
    }
    if (!this.hasSucceeded && ++this.failures > MOST_FIRST_FAILURES) throw this.reworded(outcomes);
    return new Map(blocks.map((block) => [block, this.reworded(outcomes)]));
  }

  private async plan(blocks: readonly BlockToPlan[]): Promise<Outcomes> {
    const state = new StateDocument("", "the private state");
    const provider = referenceInState(this.setup.plugin, undefined);
    const lines = blocks.flatMap(({ type, fields, ignored, attributes }, index) => {
      state.addInstance(parseAddress(`${type}.guest_${index}`), provider, { schema_version: 0, attributes });
      return resourceLines(type, `guest_${index}`, fields, ignored);
    });
    this.write("terraform.tfstate", state.successor());
    this.write("guests.tf", `${lines.join("\n")}\n`);
    const changes = new Map((await this.binary.plan()).changes.map((change) => [change.address, change]));
    return new Map(blocks.map((block, index) => [block, changes.get(`${block.type}.guest_${index}`)]));
  }

  private reworded({ message }: UserError): UserError {
    const details = message
      .split("\n")
      .slice(1)
      .filter((line) => !/^\s*(with|on) \S*(guest_\d+|\.tf line)/.test(line));
    return new UserError(
      ["the provider failed on it:", ...details.slice(0, 8)].join("\n  "),
      "Put that right and run tfpx again. The provider was given tfpx's own endpoint, credentials and --ca-file or --insecure.",
    );
  }

  private write(name: string, text: string): void {
    writeFileSync(join(this.directory, name), text, { mode: 0o600 });
  }
}

/** As an apply would leave state. The refresh that follows takes back whatever the cluster contradicts. */
function withPlannedValues(block: BlockToPlan, change: ResourceChange): BlockToPlan {
  const planned = Object.entries(change.after ?? {}).filter(([, value]) => value !== null);
  const dropped = changedArguments(change).map((name) => [name, null]);
  return {
    ...block,
    attributes: { ...change.before, ...Object.fromEntries([...dropped, ...planned]), ...block.unapplied },
  };
}

/** Has the real provider complete each guest's state and plan its block, away from the user's state. */
export function planInTemporaryModule(
  setup: PlanSetup,
  blocks: readonly BlockToPlan[],
): Promise<Map<BlockToPlan, PlanResult | UserError>> {
  return withSecretDirectory(async (directory) => {
    const module = new TemporaryModule(directory, setup);
    await module.binary.initFrom(setup.plugin.installed.directory);
    const first = await module.isolate(blocks);
    // Defaults differ by version, and only a plan tells them all.
    const retries = new Map(
      [...first].flatMap(([block, change]) =>
        change instanceof UserError || !change?.before || change.actions.includes("no-op")
          ? []
          : [[block, withPlannedValues(block, change)] as const],
      ),
    );
    const second = await module.isolate([...retries.values()]);
    return new Map(
      blocks.map((block) => [block, resultOf(second.get(retries.get(block) ?? block) ?? first.get(block))]),
    );
  });
}

/** For `--verify`: the updates of imported guests that would reach the cluster. */
export function updatesIn({ changes }: Plan, imported: readonly { readonly address: string }[]): string[] {
  const addresses = new Set(imported.map(({ address }) => address));
  return changes.flatMap((change) => {
    const provider = addresses.has(change.address) && change.actions.includes("update") && providerOf(change.type);
    if (!provider) return [];
    const all = changedArguments(change);
    const names = all.filter((name) => !provider.importer.settledByApply?.test(name));
    if (names.length > 0) return [`the plan would change ${listed(names, 8)} of ${change.address}`];
    return all.length === 0 ? [`the plan would update ${change.address}`] : [];
  });
}
