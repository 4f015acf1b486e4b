import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { remember } from "../support/collections.ts";
import { IS_BUNDLED, readShipped } from "../support/installation.ts";
import ASSETS from "./assets.json" with { type: "json" };

const requireHere = createRequire(import.meta.url);

/** A dependency's file that is loaded as it is. The build copies it beside the bundle. */
export function readAsset(name: keyof typeof ASSETS): Buffer {
  return IS_BUNDLED ? readShipped(`dist/${name}`) : readFileSync(requireHere.resolve(ASSETS[name]));
}

const modules = new Map<string, { exports: object }>();

/** As `require`, which cannot load what is inside the executable. */
export function requireAsset<Exports>(name: keyof typeof ASSETS & `${string}.cjs`): Exports {
  return remember(modules, name, () => {
    const module = { exports: {} };
    const run = compileFunction(readAsset(name).toString(), ["module", "exports", "require"], { filename: name });
    run.call(module.exports, module, module.exports, requireHere);
    return module;
  }).exports as Exports;
}
