import { execFileSync } from "node:child_process";

/** Some tests start `bin/tfpx.js` as a process, so the bundle must match the source. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
}
