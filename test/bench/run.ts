// `npm run bench [-- NAME…]`. Every speed is a ratio to a baseline measured in the same run.
import { cpus } from "node:os";
import build from "../support/build.ts";

const BENCHMARKS = {
  sync: async () => (await import("./sync.ts")).benchmarkSync(),
  settings: async () => (await import("./settings.ts")).benchmarkSettings(),
  import: async () => (await import("./import.ts")).benchmarkImport(),
  convert: async () => (await import("./convert.ts")).benchmarkConvert(),
  disks: async () => (await import("./disks.ts")).benchmarkDisks(),
  startup: async () => (await import("./startup.ts")).benchmarkStartup(),
  clones: async () => (await import("./clones.ts")).benchmarkClones(),
  limits: async () => (await import("./limits.ts")).benchmarkLimits(),
  check: async () => (await import("./check.ts")).benchmarkCheck(),
};

const names = process.argv.slice(2);
const unknown = names.find((name) => !(name in BENCHMARKS));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(BENCHMARKS).join(", ")}.`);
  process.exit(1);
}
build();
console.log(`Node ${process.version}, ${cpus().length} cores (${cpus()[0]?.model})`);
for (const name of names.length > 0 ? names : Object.keys(BENCHMARKS)) {
  console.log(`\n## ${name}`);
  await BENCHMARKS[name]();
}
