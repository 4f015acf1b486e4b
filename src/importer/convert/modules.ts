// A root module and the local modules below it, as text. Nothing here needs a variable's value or `init`.
import { join } from "node:path";
import {
  type Dialect,
  isConfigurationFile,
  type ModuleDefinition,
  readDefinition,
} from "../../hcl/configuration/definition.ts";
import { fileNamesIn, moduleDirectory } from "../../hcl/files.ts";
import type { Files } from "../../hcl/source.ts";
import type { Block, Body } from "../../hcl/syntax/ast.ts";
import { parseFile } from "../../hcl/syntax/parse.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";

export interface ModuleText {
  readonly definition: ModuleDefinition;
  /** Every configuration file, whether or not this binary loads it. */
  readonly bodies: readonly Body[];
  readonly callers: { readonly module: ModuleText; readonly call: Block }[];
  /** The local modules that it calls, by `module.NAME`. */
  readonly children: Map<string, ModuleText>;
}

export function localSourceOf({ type, body }: Block): string | undefined {
  const source = type === "module" && constantOf(body.attributes.get("source")?.value);
  return typeof source === "string" && /^(\.\.?([\\/]|$)|\/)/.test(source) ? source : undefined;
}

/** The root module comes first. Throws at the first file that cannot be parsed, since it may hold anything. */
export function readModules(files: Files, root: string, dialect: Dialect): [ModuleText, ...ModuleText[]] {
  const modules = new Map<string, ModuleText>();
  const read = (directory: string): ModuleText => {
    const known = modules.get(directory);
    if (known) return known;
    const names = fileNamesIn(files, directory).filter(isConfigurationFile);
    const bodies = names.flatMap((name) => files.read(join(directory, name)) ?? []).map(parseFile);
    const module: ModuleText = {
      definition: readDefinition(files, directory, dialect),
      bodies,
      callers: [],
      children: new Map(),
    };
    modules.set(directory, module);
    for (const [name, call] of module.definition.blocks) {
      const source = localSourceOf(call);
      if (!source) continue;
      const child = read(moduleDirectory(directory, source));
      child.callers.push({ module, call });
      module.children.set(name, child);
    }
    return module;
  };
  return [read(root), ...[...modules.values()].slice(1)];
}
