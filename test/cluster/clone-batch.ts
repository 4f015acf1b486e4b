// Stands in for a provider behind `tfpx exec`: asks for several full clones at once, through HTTPS_PROXY.
import { readFileSync } from "node:fs";
import { connect } from "./api.ts";

const { source, clones } = JSON.parse(process.argv[2]);
const api = connect({
  endpoint: process.env.PROXMOX_VE_ENDPOINT,
  token: process.env.PROXMOX_VE_API_TOKEN,
  proxy: process.env.HTTPS_PROXY,
  ca: readFileSync(process.env.SSL_CERT_FILE, "utf8"),
});

await Promise.all(clones.map((clone) => api.write("POST", `${source}/clone`, { ...clone, full: 1 })));
