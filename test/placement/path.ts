import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { BIN } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

/** A PATH on which `data "external"` finds this checkout's tfpx. */
export function pathWithTfpx() {
  const directory = temporaryTree({ tfpx: `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n` });
  chmodSync(join(directory, "tfpx"), 0o755);
  return `${directory}${delimiter}${process.env.PATH}`;
}
