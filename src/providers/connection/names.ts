export type Setting =
  | "endpoint"
  | "insecure"
  | "token"
  | "tokenId"
  | "tokenSecret"
  | "ticket"
  | "csrfToken"
  | "username"
  | "password"
  | "proxy"
  | "headers";

type Names = readonly [argument: string, variable: string];

/** How a provider is told where its cluster is. */
export interface ConnectionSchema {
  readonly names: { readonly endpoint: Names; readonly insecure: Names } & Partial<Record<Setting, Names>>;
  /** What its endpoint ends in. A provider without one ignores the endpoint's path. */
  readonly apiPath?: string;
}

export interface ProviderBlock {
  /** The provider's name. */
  readonly provider: string;
  /** `file:line`. */
  readonly location: string;
  /** Leave out what is null. */
  readonly arguments: Readonly<Record<string, string | boolean | { readonly unknown: string }>>;
  /** Some versions skip verification unless told otherwise. */
  readonly insecureByDefault?: boolean;
}
