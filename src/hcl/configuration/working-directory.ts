import type { Files, SourceFile } from "../source.ts";
import type { Value } from "../values.ts";
import type { Deployment } from "./configuration.ts";

/** What the binary finds when it starts. */
export interface WorkingDirectory {
  readonly files: Files;
  readonly directory: string;
  readonly varFiles: readonly string[];
  readonly unit?: { readonly file: SourceFile; readonly inputs: Value };
}

export function workingDirectory(files: Files, { directory }: Deployment): WorkingDirectory {
  return { files, directory, varFiles: [] };
}
