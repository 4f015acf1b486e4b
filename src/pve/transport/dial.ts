import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import net, { type Socket } from "node:net";
import tls, { type SecureContext, type TLSSocket } from "node:tls";
import { command, mention } from "../../support/cure.ts";
import { errorCode, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import type { Connection } from "../connection.ts";
import { UnreachableError } from "../errors.ts";
import { authorities } from "./authorities.ts";
import { addressOf, proxyFor, proxyHeaders } from "./proxy.ts";

export const CLOSED = "connection closed";

const CAUSES: Readonly<Record<string, string>> = {
  ABORT_ERR: "timed out",
  EAI_AGAIN: "the name could not be looked up",
  ECONNREFUSED: "connection refused",
  ECONNRESET: CLOSED,
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "network unreachable",
  ENOTFOUND: "no such host",
  EPIPE: CLOSED,
  ERR_SSL_PACKET_LENGTH_TOO_LONG: "the port does not speak TLS",
  ERR_SSL_WRONG_VERSION_NUMBER: "the port does not speak TLS",
  ETIMEDOUT: "timed out",
  UND_ERR_BODY_TIMEOUT: "timed out",
  UND_ERR_HEADERS_TIMEOUT: "timed out",
  UND_ERR_INVALID_ARG: "a header holds a character that HTTP does not allow",
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: CLOSED,
  UND_ERR_SOCKET: CLOSED,
};

export function causeOf(error: unknown): string {
  const code = errorCode(error) ?? "unknown error";
  return CAUSES[code] ?? code;
}

/** Opens connections to one endpoint. A socket is handed out only once its peer is trusted, so no secret can precede the check. */
export class Dialer {
  readonly #proxy: URL | undefined;
  readonly #authorities: Iterable<SecureContext>;
  /** The authorities that vouched for this endpoint before. */
  #accepted: SecureContext | undefined;

  constructor(
    private readonly url: URL,
    private readonly connection: Pick<Connection, "trust" | "proxy">,
    env: Environment,
    private readonly newSignal: () => AbortSignal,
  ) {
    this.#proxy = proxyFor(url, connection.proxy, env);
    this.#authorities = authorities(connection.trust, env);
  }

  async dial(): Promise<Socket> {
    try {
      return await (this.url.protocol === "https:" ? this.#trustedSocket() : this.#plainSocket(this.newSignal()));
    } catch (error) {
      throw error instanceof UserError ? error : this.#unreachable(causeOf(error));
    }
  }

  async #trustedSocket(): Promise<Socket> {
    const { trust } = this.connection;
    let [fingerprint, fault] = ["", ""];
    for (const secureContext of this.#accepted ? [this.#accepted] : this.#authorities) {
      const signal = this.newSignal();
      const socket = await handshake(await this.#plainSocket(signal), this.url, signal, {
        secureContext,
        rejectUnauthorized: false,
      });
      fingerprint = socket.getPeerCertificate().fingerprint256;
      if (trust.insecure || socket.authorized || trust.fingerprints.includes(fingerprint)) {
        this.#accepted = secureContext;
        return socket;
      }
      fault ||= String(socket.authorizationError);
      socket.destroy();
    }
    throw this.#untrusted(fingerprint, fault);
  }

  async #plainSocket(signal: AbortSignal): Promise<Socket> {
    const proxy = this.#proxy;
    const socket = net.connect({ ...addressOf(proxy ?? this.url), noDelay: true });
    await ready(socket, "connect", signal);
    if (!proxy) return socket;
    const toProxy = proxy.protocol === "https:" ? await handshake(socket, proxy, signal) : socket;
    const path = `${this.url.hostname}:${addressOf(this.url).port}`;
    const headers = { host: path, ...proxyHeaders(proxy) };
    const request = http.request({ method: "CONNECT", path, headers, createConnection: () => toProxy }).end();
    const [{ statusCode }] = (await ready(request, "connect", signal)) as [IncomingMessage];
    if (statusCode === 200) return toProxy;
    toProxy.destroy();
    throw this.#unreachable(statusCode === 407 ? "the proxy wants a login (407)" : `the proxy answered ${statusCode}`);
  }

  #unreachable(cause: string): UnreachableError {
    return new UnreachableError(
      `cannot reach ${this.url.origin}${this.#proxy ? ` through the proxy ${this.#proxy.host}` : ""}: ${cause}`,
      this.#proxy
        ? `Check the proxy's address and login (http://USER:PASSWORD@HOST:PORT), or add ${this.url.hostname} to NO_PROXY.`
        : "Check the address and port (usually 8006). If that node is down, name another with --endpoint or TFPX_ENDPOINT.",
      "unsent",
    );
  }

  #untrusted(fingerprint: string, fault: string): UnreachableError {
    const [cause, cure] = this.#explain(fault);
    return new UnreachableError(
      `the certificate of ${this.url.origin} is not trusted: ${cause}. Its SHA-256 fingerprint is ${fingerprint}`,
      `${cure}, or compare the fingerprint with ${mention(command("pvenode", "cert", "info"))} on the node and pass it as --fingerprint (TFPX_FINGERPRINT). --insecure (TFPX_INSECURE=true) turns the check off.`,
      "unsent",
      true,
    );
  }

  #explain(fault: string): [cause: string, cure: string] {
    const giveCa = "Pass a copy of /etc/pve/pve-root-ca.pem as --ca-file (TFPX_CA_FILE)";
    if (fault === "ERR_TLS_CERT_ALTNAME_INVALID") {
      return [`it was not issued for ${this.url.hostname}`, "Use a name that the certificate lists"];
    }
    if (fault === "CERT_HAS_EXPIRED")
      return ["it has expired", `Renew it on the node with ${mention(command("pvecm", "updatecerts", "--force"))}`];
    if (this.connection.trust.fingerprints.length > 0) return ["it matches no fingerprint given", giveCa];
    return [`no known authority vouches for it (${fault})`, giveCa];
  }
}

async function handshake(
  socket: Socket,
  url: URL,
  signal: AbortSignal,
  options: tls.ConnectionOptions = {},
): Promise<TLSSocket> {
  const { host } = addressOf(url);
  const secure = tls.connect({ socket, host, servername: net.isIP(host) ? undefined : host, ...options });
  await ready(secure, "secureConnect", signal);
  return secure;
}

/** Waits for an event, and leaves nothing open that would keep the process alive if it does not come. */
async function ready(stream: Socket | http.ClientRequest, event: string, signal: AbortSignal): Promise<unknown[]> {
  try {
    return await once(stream, event, { signal });
  } catch (error) {
    stream.on("error", () => {});
    stream.destroy();
    throw error;
  }
}
