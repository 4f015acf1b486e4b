// For `npm install --global GIT_URL`, which is also how pre-commit installs a hook, npm passes "global" on to the install
// that should fetch the build's dependencies, and so fetches none.
import { execFileSync } from "node:child_process";

try {
  import.meta.resolve("rolldown");
} catch {
  const install = [
    "ci",
    "--global=false",
    "--prefix=.",
    "--include=dev",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
  ];
  execFileSync(process.execPath, [process.env.npm_execpath, ...install], { stdio: "inherit" });
}
// In a process of its own, because this one remembers that the packages were missing.
execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
