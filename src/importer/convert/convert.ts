import { join } from "node:path";
import type { ChangeSet, Destination } from "../../changes/change-set.ts";
import { holdsConfiguration, UNIT_FILE } from "../../hcl/configuration/working-directory.ts";
import { diskFiles } from "../../hcl/files.ts";
import type { Block } from "../../hcl/syntax/ast.ts";
import type { Clusters } from "../../project/clusters.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import type { Settings } from "../../providers/settings.ts";
import { groupBy } from "../../support/collections.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { counted, listed } from "../../support/text.ts";
import { Binary } from "../../terraform/binary.ts";
import { assertParses } from "./file-changes.ts";
import { findOldGuests } from "./guests.ts";
import { withNewProvider } from "./install.ts";
import { type Handover, planHandover, strandedEntries } from "./state.ts";
import { type ConvertedText, convertText, type Target } from "./text.ts";
import { conversionIntent } from "./undo.ts";

export interface ConvertRequest {
  readonly options: ProjectOptions;
  readonly destination: Destination;
  readonly target: Target;
  /** Without them, state is left alone. */
  readonly clusters: Clusters | undefined;
  progress(label: string): (done: number, total: number) => void;
  announce(step: string): void;
}

export interface PlannedConversion extends Pick<ConvertedText, "copies" | "blocks">, Pick<Handover, "converted"> {
  readonly change: ChangeSet;
  readonly diagnostics: readonly Diagnostic[];
}

function hasProblem(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "problem");
}

function planned({ conversion }: Target, text: ConvertedText, handover?: Handover): PlannedConversion {
  const { state = [], converted = [], diagnostics = [] } = handover ?? {};
  const summary = `convert: ${counted(text.blocks, "block")} to ${conversion.to.name}`;
  if (hasProblem(diagnostics)) {
    const problems = diagnostics.filter(({ severity }) => severity === "problem");
    return {
      change: { summary, files: [], state: [], intents: [] },
      copies: [],
      blocks: 0,
      converted: [],
      diagnostics: problems,
    };
  }
  for (const file of text.texts.values()) if (/\.(tf|tofu)$/.test(file.path)) assertParses(file);
  const [unrehearsed] = diagnostics.filter(({ code }) => code === "not-rehearsed");
  const others = diagnostics.filter(({ code }) => code !== "not-rehearsed");
  const caution = `with --state no binary is run, so ${conversion.to.name} has not planned the converted blocks`;
  return {
    ...text,
    converted,
    change: {
      summary,
      files: text.files,
      state,
      intents: [conversionIntent(conversion)],
      undoNote: "Run `init -upgrade` again, to get the old provider back.",
    },
    diagnostics: [
      ...text.diagnostics,
      ...others,
      ...(unrehearsed ? [warning("not-rehearsed", undefined, caution, "Read the next plan before you apply it.")] : []),
    ],
  };
}

/** Their states still hold the old provider's entries, which the converted configuration no longer declares. */
async function otherWorkspaces({ options, binary, configuration }: Project): Promise<Diagnostic[]> {
  const all = options.stateFile ? [] : await binary.workspaceList().catch(orUserError);
  const others = all instanceof UserError ? [] : all.filter((name) => name !== configuration.deployment.workspace);
  if (others.length === 0) return [];
  const message = `only this workspace is handed over, so a plan in ${listed(others)} would destroy and create its guests`;
  const advice =
    "For each that has guests: check out the old files, select it, run `init -upgrade`, and convert again.";
  return [warning("converted-differently", undefined, message, advice)];
}

/** All or nothing: with any problem, the change is empty. */
export async function planConversion({
  options,
  destination,
  target,
  clusters,
  progress,
  announce,
}: ConvertRequest): Promise<PlannedConversion> {
  const { directory, env } = options;
  const { conversion } = target;
  const files = destination.sources?.read() ?? diskFiles();
  if (!holdsConfiguration(files, directory))
    throw new UserError(
      `${directory}: no .tf or .tofu file here`,
      "Run tfpx in a root module, or name one with --chdir.",
    );
  if (files.read(join(directory, UNIT_FILE)))
    throw new UserError(
      `${directory} is a Terragrunt unit, which tfpx does not convert`,
      "Convert a copy of its module with --config-only, point the unit at that, and attach the guests again.",
    );
  const dialect = new Binary(options).name === "terraform" ? "terraform" : "tofu";
  const textOptions = { files, directory, env, dialect } as const;
  // The text comes first, so that what cannot be converted is listed without a cluster.
  const text = convertText(target, { ...textOptions, onProgress: progress("Converting blocks") });
  if (!clusters || text.files.length === 0) return planned(target, text);

  const project = new Project(options, await destination.store.read(), files);
  if (!project.state?.instances.some(({ type }) => conversion.isOwnType(type))) return planned(target, text);
  const { found, diagnostics } = await findOldGuests(project, conversion, clusters, progress("Reading guests"));
  const obstacles = [...strandedEntries(project, conversion), ...diagnostics];
  if (hasProblem(obstacles)) return planned(target, text, { state: [], converted: [], diagnostics: obstacles });
  const byBlock = groupBy(found, ({ managed }) => managed.instance?.block);
  const liveOf = (block: Block): Settings[] => byBlock.get(block)?.map(({ config }) => config) ?? [];
  const informed = convertText(target, { ...textOptions, liveOf });
  const document = await destination.store.document();
  const [workspaces, handover] = await Promise.all([
    otherWorkspaces(project),
    withNewProvider(project, target, (installation) => {
      if (installation)
        announce(`Planning ${counted(found.length, "guest")} with ${conversion.to.name}, away from your state.`);
      return planHandover({ project, conversion, text: informed, guests: found, document, installation });
    }),
  ]);
  return planned(target, informed, { ...handover, diagnostics: [...handover.diagnostics, ...workspaces] });
}
