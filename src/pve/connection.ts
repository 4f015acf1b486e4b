export type Credentials =
  | { readonly kind: "token"; readonly id: string; readonly secret: string }
  | { readonly kind: "password"; readonly username: string; readonly password: string }
  | { readonly kind: "ticket"; readonly ticket: string; readonly csrfToken?: string };

/** What is trusted beside the system's authorities and `SSL_CERT_FILE`. */
export interface Trust {
  readonly insecure: boolean;
  /** An absolute path. */
  readonly caFile?: string;
  /** SHA-256 of a node's certificate, in upper-case hex with colons. */
  readonly fingerprints: readonly string[];
}

/** How to reach one cluster. It holds secrets, so it is never printed or saved. */
export interface Connection {
  /** URLs without `/api2/json` or a final slash, tried in order. */
  readonly endpoints: readonly string[];
  readonly credentials: Credentials;
  readonly trust: Trust;
  /** Used for every endpoint, in place of `HTTPS_PROXY`. */
  readonly proxy?: string;
  /** Sent with every request, for a reverse proxy that wants its own login. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** The user or the token, which is no secret. */
export function holderOf(credentials: Credentials): string {
  if (credentials.kind === "token") return credentials.id;
  return credentials.kind === "password"
    ? credentials.username
    : (/^PVE:([^:]+):/.exec(credentials.ticket)?.[1] ?? "USER@REALM");
}
