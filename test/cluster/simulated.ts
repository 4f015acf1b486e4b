import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AUDITOR, startCluster } from "../simulator/index.ts";
import { WRITE_PRIVILEGES } from "./scenarios/privileges.ts";

const [FIRST, LAST] = [9100, 9109];
const POOL = "tfpx-test";
const CT_TEMPLATE = "local:vztmpl/debian-12.tar.zst";

/** A simulated cluster with other people's guests on both sides of the range, and the variables that name it. */
export async function simulatedCluster(options = {}) {
  const cluster = await startCluster({ version: 9, guests: [{ vmid: FIRST - 1 }, { vmid: LAST + 1 }], ...options });
  cluster.addPool(POOL);
  cluster.addVolume(CT_TEMPLATE);
  const directory = mkdtempSync(join(tmpdir(), "tfpx-authority-"));
  writeFileSync(join(directory, "ca.pem"), cluster.caPem);
  const env = {
    TFPX_TEST_ENDPOINT: cluster.endpoint,
    TFPX_TEST_TOKEN: cluster.token,
    TFPX_TEST_CA_FILE: join(directory, "ca.pem"),
    TFPX_TEST_VMIDS: `${FIRST}-${LAST}`,
    TFPX_TEST_POOL: POOL,
    TFPX_TEST_STORAGE: "ceph",
    TFPX_TEST_OTHER_STORAGE: "local-lvm",
    TFPX_TEST_CT_TEMPLATE: CT_TEMPLATE,
    TFPX_TEST_HA: "1",
    TFPX_TEST_READ_TOKEN: cluster.addToken({ privileges: AUDITOR }),
    TFPX_TEST_WRITE_TOKEN: cluster.addToken({ privileges: [...AUDITOR, ...WRITE_PRIVILEGES] }),
  };

  function isConfined({ path, params }) {
    const named = [
      /\/(?:qemu|lxc|resources)\/(?:\w+:)?(\d+)/.exec(decodeURIComponent(path))?.[1],
      ...["vmid", "newid", "target-vmid", "sid", "vms"].map((name) => String(params[name] ?? "").match(/\d+/g)),
    ].flatMap((found) => found ?? []);
    const pools = [/^\/pools\/(.+)/.exec(path)?.[1], params.pool, params.poolid].filter(Boolean);
    const isInRange = (vmid) => Number(vmid) >= FIRST && Number(vmid) <= LAST;
    return named.length > 0 && named.every(isInRange) && pools.every((pool) => pool === POOL);
  }

  return {
    cluster,
    env,
    /** The writes, by the suite, tfpx or a provider, that were about anything but the range and the pool. */
    strayWrites: () =>
      cluster.requests
        .filter((request) => request.method !== "GET" && !isConfined(request))
        .map(({ method, path, params }) => `${method} ${path} ${new URLSearchParams(params)}`),
    async close() {
      rmSync(directory, { recursive: true });
      await cluster.close();
    },
  };
}
