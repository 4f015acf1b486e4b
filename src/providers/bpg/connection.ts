import type { ConnectionSchema } from "../connection/names.ts";

export const bpgConnection: ConnectionSchema = {
  names: {
    endpoint: ["endpoint", "PROXMOX_VE_ENDPOINT"],
    insecure: ["insecure", "PROXMOX_VE_INSECURE"],
    token: ["api_token", "PROXMOX_VE_API_TOKEN"],
    ticket: ["auth_ticket", "PROXMOX_VE_AUTH_TICKET"],
    csrfToken: ["csrf_prevention_token", "PROXMOX_VE_CSRF_PREVENTION_TOKEN"],
    username: ["username", "PROXMOX_VE_USERNAME"],
    password: ["password", "PROXMOX_VE_PASSWORD"],
  },
};
