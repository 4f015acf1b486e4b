// Three guests of a real provider, and a log of what is done to them and of their health checks.
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gatedEnvironment } from "../../providers-live/support/batches.ts";
import { liveRoot, TEMPLATES, vmAddress, vmResource } from "../../providers-live/support/index.ts";

export const VMIDS = [101, 102, 103];

export const NEW_TEMPLATE = { vmid: 9002, name: "new-template", template: true };

export const workers = (provider, extra = "") =>
  vmResource(provider, {
    label: "worker",
    name: '"worker-${count.index}"',
    vmid: "101 + count.index",
    extra: `count = 3\n${extra}`,
  });

export const worker = (provider, index) => `${vmAddress(provider, "worker")}[${index}]`;

export const useNewTemplate = (root) =>
  root.edit(
    "main.tf",
    ...(root.provider.name === "bpg" ? [/= 9000/g, "= 9002"] : [/"vm-template"/g, '"new-template"']),
  );

export async function fleet(context, provider, main = workers(provider), options = {}) {
  const root = await liveRoot(context, provider, {
    files: { "main.tf": main },
    cluster: { guests: [...TEMPLATES, NEW_TEMPLATE] },
    ...options,
  });
  await root.apply();
  const { cluster } = root;
  cluster.clearRecord();
  const [log, sick] = ["log", "sick"].map((name) => join(root.env.TMPDIR, name));
  const vmids = cluster.guests().flatMap(({ vmid, template }) => (vmid < 9000 && !template ? vmid : []));
  let mostDown = 0;
  function watch({ method, path, params }) {
    const running = cluster.guests().filter(({ vmid, status }) => vmid < 9000 && status === "running");
    mostDown = Math.max(mostDown, vmids.length - running.length);
    const vmid = Number(params.newid ?? /\/(?:qemu|lxc)\/(\d+)/.exec(path)?.[1]);
    if (method !== "GET" && vmids.includes(vmid)) appendFileSync(log, `change ${vmid}\n`);
    return false;
  }
  cluster.inject({ when: watch });
  const check = `echo "check $TFPX_VMID" >> '${log}'; test ! -e '${sick}'-$TFPX_VMID`;
  const env = gatedEnvironment(provider, cluster);
  return {
    ...root,
    mostDown: () => mostDown,
    setSick: (vmid, isSick = true) => (isSick ? writeFileSync(`${sick}-${vmid}`, "") : rmSync(`${sick}-${vmid}`)),
    /** What has happened since the last call, without repeats. */
    events() {
      const lines = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
      rmSync(log, { force: true });
      return lines.filter((line, index) => line !== lines[index - 1]);
    },
    roll: (argv = [], more = {}) =>
      root.tfpx(["apply", "-no-color", "--rolling", "1", "--health-check", check, "--health-timeout", "3", ...argv], {
        env,
        stdin: "yes\n",
        ...more,
      }),
  };
}

export const inTurn = (...vmids) => vmids.flatMap((vmid) => [`change ${vmid}`, `check ${vmid}`]);
