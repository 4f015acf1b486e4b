// Converts a root module and its local modules, as text.
import { join, relative, sep } from "node:path";
import type { FileChange } from "../../changes/change-set.ts";
import type { Dialect } from "../../hcl/configuration/definition.ts";
import { lockedVersions } from "../../hcl/configuration/requirements.ts";
import { quote } from "../../hcl/edit/render.ts";
import type { Files, SourceFile } from "../../hcl/source.ts";
import type { Block, Body } from "../../hcl/syntax/ast.ts";
import { isJson, parseFile } from "../../hcl/syntax/parse.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";
import { OTHER_VARIABLES, scanRepository } from "../../project/repository.ts";
import type { Conversion } from "../../providers/conversion/schema.ts";
import type { Settings } from "../../providers/settings.ts";
import { NEWEST, parseVersion, type Version } from "../../providers/version.ts";
import { isInside } from "../../rewrite/context.ts";
import { remember } from "../../support/collections.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { ifPossible, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { asCopy, convertedFiles, inPlace, type WrittenFile } from "./file-changes.ts";
import { Findings } from "./findings.ts";
import { ModuleConverter } from "./module-text.ts";
import { localSourceOf, type ModuleText, readModules } from "./modules.ts";
import { reportObstacles } from "./obstacles.ts";
import { requirementEdits, requirementsIn } from "./requirements.ts";
import { placeOfCopy, topOf, usedElsewhere } from "./shared-modules.ts";

export interface Target {
  readonly conversion: Conversion;
  readonly version: Version;
  readonly constraint: string;
}

export interface TextOptions {
  readonly files: Files;
  readonly directory: string;
  readonly dialect: Dialect;
  readonly env: Environment;
  readonly liveOf?: (block: Block) => readonly Settings[];
  readonly onProgress?: (done: number, total: number) => void;
}

export interface ConvertedText {
  readonly files: readonly FileChange[];
  /** Each changed or new file, by its path. */
  readonly texts: ReadonlyMap<string, SourceFile>;
  /** By the directory that each converted module has afterwards. */
  readonly modules: ReadonlyMap<string, Pick<ModuleConverter, "lookups" | "companions">>;
  readonly copies: readonly { readonly from: string; readonly to: string; readonly sharedWith: string }[];
  readonly blocks: number;
  readonly diagnostics: readonly Diagnostic[];
}

/** The lock file knows, and an exact constraint is as good. */
function oldVersion(
  modules: readonly ModuleText[],
  { conversion }: Target,
  { files, directory }: TextOptions,
): Version {
  const old = modules.flatMap((module) => requirementsIn(module, conversion)).filter(({ isNew }) => !isNew);
  const locked = [...lockedVersions(files, directory)].find(([source]) =>
    old.some((each) => String(constantOf(each.source)).toLowerCase().endsWith(source)),
  );
  const constraints = old.map(({ version }) => String(constantOf(version) ?? ""));
  const exact = constraints.map((each) => /^=?\s*(v?\d[^,]*)$/.exec(each)?.[1]).find(Boolean);
  return parseVersion(locked?.[1] ?? exact ?? conversion.versionFor(constraints)) ?? NEWEST;
}

function variableFilesOf({ files, directory, env }: TextOptions): Body[] {
  const paths = scanRepository(files, directory, env).paths.filter(
    (path) => /\.tfvars(\.json)?$/.test(path) || OTHER_VARIABLES.test(path),
  );
  return paths.flatMap((path) => ifPossible(() => parseFile(files.read(path) as SourceFile)) ?? []);
}

/** Those that need either provider, and those that lead to them. */
function concerned(modules: readonly ModuleText[], conversion: Conversion): Set<ModuleText> {
  const hasOwnType = ({ bodies }: ModuleText): boolean =>
    bodies.some(({ blocks }) =>
      blocks.some(({ type, labels }) => /^(resource|data)$/.test(type) && conversion.isOwnType(labels[0] ?? "")),
    );
  const found = new Set(
    modules.filter((module) => hasOwnType(module) || requirementsIn(module, conversion).length > 0),
  );
  for (const { callers } of found) for (const { module } of callers) found.add(module);
  return found;
}

function sourceFrom(caller: string, callee: string): string {
  const path = relative(caller, callee).replaceAll(sep, "/");
  return path.startsWith("..") ? path : `./${path}`;
}

export function convertText(target: Target, options: TextOptions): ConvertedText {
  const { conversion, constraint } = target;
  const { files, directory, dialect, env, liveOf = () => [], onProgress } = options;
  const all = readModules(files, directory, dialect);
  const modules = concerned(all, conversion);
  const findings = new Findings();
  const isOld = (module: ModuleText): boolean => requirementsIn(module, conversion).some(({ isNew }) => !isNew);
  const nothing = { files: [], texts: new Map(), modules: new Map(), copies: [], blocks: 0 };
  if (!all.some(isOld)) return { ...nothing, diagnostics: [] };
  for (const module of all) reportObstacles(module, conversion, findings);

  const top = topOf([directory, ...all.map(({ definition }) => definition.directory)]);
  const users = usedElsewhere(files, top, directory, env);
  const user = users.get(directory);
  if (user)
    throw new UserError(
      `${user} calls this directory as a module, and would break`,
      "Run tfpx convert there, which converts or copies this module.",
    );
  const places = new Map<ModuleText, string>();
  for (const module of modules) {
    const { directory: own } = module.definition;
    // What is outside the repository may be used by anything.
    if (users.has(own) || !isInside(top, own))
      places.set(module, placeOfCopy(files, own, directory, conversion.to.name, places.values()));
  }
  const placeOf = (module: ModuleText): string => places.get(module) ?? module.definition.directory;

  const total = [...modules]
    .flatMap(({ bodies }) => bodies.flatMap(({ blocks }) => blocks))
    .filter(({ type, labels }) => type === "resource" && conversion.types.has(labels[0] ?? "")).length;
  let done = 0;
  const versions = { from: oldVersion(all, target, options), to: target.version };
  const request = {
    conversion,
    versions,
    findings,
    liveOf,
    variableFiles: variableFilesOf(options),
    onBlock: () => onProgress?.(++done, total),
  };
  const [written, converters] = [[] as WrittenFile[], new Map<string, ModuleConverter>()];

  for (const module of modules) {
    const [own, place] = [module.definition.directory, placeOf(module)];
    const requirements = requirementsIn(module, conversion).filter(({ isNew }) => !isNew);
    const converter = new ModuleConverter(module, new Set(requirements.map(({ entry }) => entry.name)), request);
    converters.set(place, converter);
    const edits = new Map(module.bodies.map((body) => [body.file, isJson(body.file) ? [] : converter.editsOf(body)]));
    converter.links.refuseRest(findings);
    const others = requirements.flatMap((each) => requirementEdits(each, conversion, constraint, module === all[0]));
    for (const [name, child] of module.children) {
      const call = module.definition.blocks.get(name) as Block;
      const source = call.body.attributes.get("source")?.value;
      if (
        source &&
        join(place, localSourceOf(call) ?? "") !== placeOf(child) &&
        (places.has(child) || places.has(module))
      )
        others.push({ ...source, text: quote(sourceFrom(place, placeOf(child))) });
    }
    for (const edit of others) remember(edits, edit.file, () => []).push(edit);

    const converted = convertedFiles(edits);
    written.push(
      ...(place === own
        ? inPlace(module, converted, findings)
        : asCopy(module, converted, { files, root: directory, place, findings })),
    );
  }
  const { diagnostics } = findings;
  if (diagnostics.some(({ severity }) => severity === "problem"))
    return { ...nothing, diagnostics: diagnostics.filter(({ severity }) => severity === "problem") };
  const texts = new Map(written.map(({ change: { path }, text }) => [path, { path, text }]));

  const copies = [...places].map(([{ definition }, to]) => ({
    from: definition.directory,
    to,
    sharedWith: users.get(definition.directory) ?? "whatever is outside this repository",
  }));
  return { files: written.map(({ change }) => change), texts, modules: converters, copies, blocks: total, diagnostics };
}
