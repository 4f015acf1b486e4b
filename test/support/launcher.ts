import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The tfpx that the demo and the manual's examples run: `TEST_TFPX`, or else this checkout's. */
export const TFPX = process.env.TEST_TFPX
  ? [resolve(process.env.TEST_TFPX)]
  : [process.execPath, fileURLToPath(new URL("../../bin/tfpx.js", import.meta.url))];

export const quoted = (...words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

export function writeScript(directory, name, text) {
  writeFileSync(join(directory, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

/** Puts a `tfpx` in the directory. With `statePath`, it adds `--state` to each command that takes it, `when` that test holds. */
export function writeLauncher(directory, statePath, when = "true") {
  const withState = `${when} && case " $* " in
  " plan "* | " apply "* | " destroy "* | " exec "* | " external "* | " completion "* | " init "* | " licenses "* | " explain "* | " help "* | "  ") ;;
  *" --state"* | *" --recursive "* | *" --help "* | *" --version "*) ;;
  *) set -- "$@" --state ${quoted(statePath ?? "")} ;;
esac
`;
  writeScript(directory, "tfpx", `${statePath ? withState : ""}exec ${quoted(...TFPX)} "$@"`);
}
