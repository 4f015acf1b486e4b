// `npm run demo` shows a failover on the simulated cluster, and `npm run demo -- --shell` opens a playground there.
import { parseArgs } from "node:util";
import { execa } from "execa";
import { startPlayground } from "./playground.ts";
import { SIM_HELP } from "./sim.ts";

const WELCOME = `This shell is in a root module whose guests run on a simulated cluster of alder, birch and cedar.
Try \`tfpx status\`, then cause some trouble:

${SIM_HELP}

docs/tutorial.md is a ten-minute tour. \`sim\` prints this list again, and \`exit\` deletes the playground.
tfpx gets --state here unasked, so it needs no provider. For \`plan\` and \`apply\`, run \`tofu init\` first.
`;

const NEXT = `
To try more, run \`npm run demo -- --shell\` and follow docs/tutorial.md.
To try it on your own cluster, with commands that write nothing:

  npm install --global "$(npm pack --silent)"
  cd YOUR_ROOT_MODULE
  tfpx status
  tfpx sync-nodes --dry-run

tfpx takes the endpoint and the credentials from your provider block or its environment variables.`;

const SCENARIO = [
  ["sim fail alder", 0],
  ["tfpx status", 2],
  ["tfpx sync-nodes", 0],
  ["tfpx status", 0],
];

async function showScenario(options) {
  console.log(
    "A simulated cluster has three nodes. OpenTofu has put a VM and a container on alder, and now alder dies.",
  );
  for (const [line, expected] of SCENARIO) {
    console.log(`\n$ ${line}`);
    const [program, ...args] = line.split(" ");
    const { exitCode } = await execa(program, args, options);
    if (exitCode !== expected) throw new Error(`${line} exited with ${exitCode}, not ${expected}`);
  }
  console.log(NEXT);
}

async function openShell(options) {
  console.log(WELCOME);
  // Ctrl-C is for the command in the shell. The cluster must outlive it, and a closed terminal must still clean up.
  for (const signal of ["SIGINT", "SIGHUP"]) process.on(signal, () => {});
  // A start-up file could put a real cluster's endpoint back into the environment.
  const env = {
    ...options.env,
    PS1: "playground$ ",
    HISTFILE: "",
    BASH_ENV: "",
    BASH_SILENCE_DEPRECATION_WARNING: "1",
  };
  const { code } = await execa("bash", ["--noprofile", "--norc"], { ...options, env });
  if (code === "ENOENT") throw new Error("The playground needs bash on PATH.");
}

const { values } = parseArgs({ options: { shell: { type: "boolean" } } });
const { cwd, env, close } = await startPlayground();
try {
  await (values.shell ? openShell : showScenario)({ cwd, env, extendEnv: false, stdio: "inherit", reject: false });
} finally {
  await close();
}
