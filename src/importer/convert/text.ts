// Converts a root module and its local modules, as text.
import { dirname, join, relative, sep } from "node:path";
import type { FileChange } from "../../changes/change-set.ts";
import { digestOf } from "../../changes/file-edits.ts";
import type { Dialect } from "../../hcl/configuration/definition.ts";
import { lockedVersions } from "../../hcl/configuration/requirements.ts";
import { quote } from "../../hcl/edit/render.ts";
import { inOrder, type Splice, splice } from "../../hcl/edit/splice.ts";
import { isStrictlyValid } from "../../hcl/edit/strict.ts";
import { type Files, lineEndingOf, type SourceFile, textOf } from "../../hcl/source.ts";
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
import { attempt, ifPossible, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { Findings } from "./findings.ts";
import { ModuleConverter } from "./module-text.ts";
import { localSourceOf, type ModuleText, readModules } from "./modules.ts";
import { reportObstacles } from "./obstacles.ts";
import { requirementEdits, requirementsIn } from "./requirements.ts";
import { filesOfModule, placeOfCopy, topOf, usedElsewhere } from "./shared-modules.ts";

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

/** Narrows an edit to the lines that differ, so that the preview and the journal hold no more than they must. */
function narrowed({ text: whole }: SourceFile, { start, end, text }: Splice): Splice {
  const old = whole.slice(start, end);
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === text[head]) head++;
  head = old.lastIndexOf("\n", head - 1) + 1;
  while (tail < Math.min(old.length, text.length) - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  tail = Math.max(
    0,
    tail -
      old
        .slice(old.length - tail)
        .concat("\n")
        .indexOf("\n"),
  );
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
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
  const [changes, texts, converters] = [
    [] as FileChange[],
    new Map<string, SourceFile>(),
    new Map<string, ModuleConverter>(),
  ];

  for (const module of modules) {
    const [own, place] = [module.definition.directory, placeOf(module)];
    const requirements = requirementsIn(module, conversion).filter(({ isNew }) => !isNew);
    const converter = new ModuleConverter(module, new Set(requirements.map(({ entry }) => entry.name)), request);
    converters.set(place, converter);
    const edits = new Map(module.bodies.map((body) => [body.file, isJson(body.file) ? [] : converter.editsOf(body)]));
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

    const converted = new Map<string, string>();
    for (const [file, found] of edits) {
      const ending = lineEndingOf(file);
      const ordered = inOrder(
        found.map((edit) => narrowed(file, { ...edit, text: edit.text.replace(/\r?\n/g, ending) })),
      ).filter((edit) => edit.text !== textOf({ ...edit, file }));
      if (ordered.length === 0) continue;
      converted.set(file.path, splice(file.text, ordered));
      if (place !== own) continue;
      if (dirname(file.path) !== own)
        findings.refuse(
          { file, start: 0, end: 0 },
          `${own} has a link to this file, which other modules may have too`,
          "Put a copy of the file in the link's place, and convert again.",
        );
      texts.set(file.path, { path: file.path, text: converted.get(file.path) ?? "" });
      const textEdits = ordered.map((edit) => ({
        start: edit.start,
        expected: textOf({ ...edit, file }),
        replacement: edit.text,
      }));
      changes.push({ kind: "edit", path: file.path, edits: textEdits, digest: digestOf(file.text) });
    }
    if (place === own) continue;
    const isReferred = (path: string): boolean =>
      dirname(path) === own
        ? /\.(tf|tofu)(\.json)?$/.test(path) || mentions(relative(own, path))
        : mentions(relative(own, path).split(sep)[0] ?? "");
    const mentions = (name: string): boolean => module.bodies.some(({ file }) => file.text.includes(`/${name}`));
    for (const { path: original, mode } of filesOfModule(files, own)) {
      // A module that holds the root module is often a whole repository.
      if (isInside(own, directory) && !isReferred(original)) continue;
      const file = attempt(() => files.read(original));
      const call = module.callers[0]?.call as Block;
      if (file instanceof UserError && isReferred(original))
        findings.refuse(
          call,
          `the module must be copied, and ${file.message}`,
          "Copy the module by hand, call the copy here, and convert again.",
        );
      if (!file || file instanceof UserError) continue;
      const path = join(place, relative(own, original));
      const text = converted.get(file.path) ?? file.text;
      if (dirname(place) !== dirname(own) && /path\.module\}\/\.\./.test(text))
        findings.refuse(
          call,
          "the module must be copied, and it reads files outside its own directory",
          "Copy the module by hand, call the copy here, and convert again.",
        );
      texts.set(path, { path, text });
      changes.push({ kind: "create", path, text, mode });
    }
  }
  const { diagnostics } = findings;
  if (diagnostics.some(({ severity }) => severity === "problem"))
    return { ...nothing, diagnostics: diagnostics.filter(({ severity }) => severity === "problem") };
  for (const file of texts.values()) if (/\.(tf|tofu)$/.test(file.path)) assertParses(file);
  const copies = [...places].map(([{ definition }, to]) => ({
    from: definition.directory,
    to,
    sharedWith: users.get(definition.directory) ?? "whatever is outside this repository",
  }));
  return { files: changes, texts, modules: converters, copies, blocks: total, diagnostics };
}

function assertParses(file: SourceFile): void {
  if (ifPossible(() => parseFile(file)) && isStrictlyValid(file.text.replace(/^\uFEFF/, ""))) return;
  throw new UserError(
    `${file.path}: the converted text would not parse`,
    "Nothing was changed. This is a fault in tfpx; please report it with this file.",
  );
}
