import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { UserError } from "../../support/errors.ts";
import type { Files } from "../source.ts";

const manifestSchema = z.object({ Modules: z.array(z.object({ Key: z.string(), Dir: z.string() })) });

/** Where `init` put each module, by its dotted chain of call names. */
export function installedModules(files: Files, root: string, dataDirectory: string): Map<string, string> {
  const manifest = files.read(join(dataDirectory, "modules", "modules.json"));
  if (!manifest) return new Map();
  try {
    return new Map(
      manifestSchema.parse(JSON.parse(manifest.text)).Modules.map(({ Key, Dir }) => [Key, resolve(root, Dir)]),
    );
  } catch {
    throw new UserError(`${manifest.path}: not a list of installed modules`, "Delete it and run `init` again.");
  }
}
