const provider = (name, version) => ({ name, version, source: `${name}/proxmox`, label: `${name}-${version}` });

export const BPG_OLD = provider("bpg", "0.57.0");
export const BPG = provider("bpg", "0.111.1");
export const TELMATE_2 = provider("telmate", "2.9.14");
export const TELMATE_RC6 = provider("telmate", "3.0.1-rc6");
export const TELMATE = provider("telmate", "3.0.2-rc07");
export const TELMATE_RC08 = provider("telmate", "3.0.2-rc08");
export const TELMATE_RC09 = provider("telmate", "3.0.2-rc09");

export const PROVIDERS = [BPG_OLD, BPG, TELMATE_2, TELMATE_RC6, TELMATE];

/** Telmate 2.9 panics on PVE 8.1 and later, where a VM's `memory` is a string. */
export const pveVersionFor = (provider) => (provider === TELMATE_2 ? 7 : 8);

export function requirementsOf({ source, version }) {
  return `terraform {
  required_providers {
    proxmox = {
      source  = "${source}"
      version = "${version}"
    }
  }
}
`;
}

/** The variables that point a provider, and tfpx, at the simulator. */
export function connectionEnvironment({ name }, cluster, endpoint = cluster.endpoint) {
  if (name === "bpg") {
    return { PROXMOX_VE_ENDPOINT: endpoint, PROXMOX_VE_API_TOKEN: cluster.token, PROXMOX_VE_INSECURE: "true" };
  }
  const [id, secret] = cluster.token.split("=");
  return {
    PM_API_URL: `${endpoint}/api2/json`,
    PM_API_TOKEN_ID: id,
    PM_API_TOKEN_SECRET: secret,
    PM_TLS_INSECURE: "true",
  };
}
