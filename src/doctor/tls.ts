import { TLSSocket } from "node:tls";
import type { ResolvedConnection } from "../providers/connection/resolve.ts";
import { Dialer } from "../pve/transport/dial.ts";
import { command, mention } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import type { Environment } from "../support/io.ts";
import { ok, warn } from "./section.ts";

const CONNECT_MS = 5000;

/** The certificate's fingerprint, if the connection's trust accepts it. Nothing is sent but the handshake. */
async function fingerprintAt(url: URL, connection: ResolvedConnection, env: Environment): Promise<string | undefined> {
  const socket = await new Dialer(url, connection, env, () => AbortSignal.timeout(CONNECT_MS)).dial();
  const fingerprint = socket instanceof TLSSocket ? socket.getPeerCertificate().fingerprint256 : undefined;
  socket.destroy();
  return fingerprint;
}

/** Throws if the endpoint cannot be reached, or is not trusted. */
export async function checkTls(
  endpoint: string,
  connection: ResolvedConnection,
  env: Environment,
): Promise<Diagnostic> {
  const { trust, sources } = connection;
  const url = new URL(endpoint);
  const fingerprint = await fingerprintAt(url, connection, env);
  if (!fingerprint)
    return warn("tls", `${url.origin} has no TLS, so the credentials travel in clear`, "Use https://HOST:8006.");
  if (trust.insecure) {
    return warn(
      "tls",
      `${url.origin} is not verified (${sources.insecure})`,
      `Compare its fingerprint with ${mention(command("pvenode", "cert", "info"))} on the node, and pin it:\nexport TFPX_FINGERPRINT=${fingerprint}`,
    );
  }
  const authority = `by an authority${sources.caFile ? ` (${sources.caFile}, or the system's)` : ""}`;
  const how = trust.fingerprints.includes(fingerprint) ? `by its pin (${sources.fingerprint})` : authority;
  return ok("tls", `${url.origin} is verified ${how}\nfingerprint ${fingerprint}`);
}
