import type { Connection } from "../../pve/connection.ts";
import type { Environment } from "../../support/io.ts";
import type { Provider } from "../provider.ts";
import { variablesFor } from "./layers.ts";

/** The variables with which a provider that has an empty block connects as tfpx does. They hold secrets. */
export function handOver({ name }: Provider, connection: Connection, endpoint: string): Environment {
  const { credentials, trust, proxy, headers } = connection;
  const login =
    credentials.kind === "token"
      ? { token: `${credentials.id}=${credentials.secret}`, tokenId: credentials.id, tokenSecret: credentials.secret }
      : credentials;
  return {
    ...variablesFor(name, {
      ...login,
      endpoint: name === "telmate" ? `${endpoint}/api2/json` : endpoint,
      insecure: String(trust.insecure),
      proxy,
      headers: headers && Object.entries(headers).flat().join(),
    }),
    ...(trust.caFile && { SSL_CERT_FILE: trust.caFile }),
  };
}
