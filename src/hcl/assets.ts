import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import ASSETS from "./assets.json" with { type: "json" };

/** Defined by the build, which copies the assets beside the bundle. */
declare const BUNDLED: true | undefined;

/** The path of a dependency's file that is loaded as it is, and not bundled. */
export function assetPath(name: keyof typeof ASSETS): string {
  return typeof BUNDLED === "undefined"
    ? createRequire(import.meta.url).resolve(ASSETS[name])
    : fileURLToPath(new URL(name, import.meta.url));
}
