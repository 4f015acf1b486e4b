import type { Environment } from "../../support/io.ts";

export interface ProviderBlock {
  readonly provider: "bpg" | "telmate";
  /** `file:line`. */
  readonly location: string;
  /** Leave out what is null. */
  readonly arguments: Readonly<Record<string, string | boolean | { readonly unknown: string }>>;
  /** Telmate skipped verification by default before 3.0.1-rc6. */
  readonly insecureByDefault?: boolean;
}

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

type Provider = ProviderBlock["provider"];
type Names = Partial<Record<Setting, readonly [argument: string, variable: string]>>;

const NAMES: Readonly<Record<Provider, Names>> = {
  bpg: {
    endpoint: ["endpoint", "PROXMOX_VE_ENDPOINT"],
    insecure: ["insecure", "PROXMOX_VE_INSECURE"],
    token: ["api_token", "PROXMOX_VE_API_TOKEN"],
    ticket: ["auth_ticket", "PROXMOX_VE_AUTH_TICKET"],
    csrfToken: ["csrf_prevention_token", "PROXMOX_VE_CSRF_PREVENTION_TOKEN"],
    username: ["username", "PROXMOX_VE_USERNAME"],
    password: ["password", "PROXMOX_VE_PASSWORD"],
  },
  telmate: {
    endpoint: ["pm_api_url", "PM_API_URL"],
    insecure: ["pm_tls_insecure", "PM_TLS_INSECURE"],
    tokenId: ["pm_api_token_id", "PM_API_TOKEN_ID"],
    tokenSecret: ["pm_api_token_secret", "PM_API_TOKEN_SECRET"],
    username: ["pm_user", "PM_USER"],
    password: ["pm_password", "PM_PASS"],
    proxy: ["pm_proxy_server", "PM_PROXY"],
    headers: ["pm_http_headers", "PM_HTTP_HEADERS"],
  },
};

/** The arguments of a provider block that bear on the connection. */
export function connectionArguments(provider: Provider): string[] {
  return Object.values(NAMES[provider]).map(([argument]) => argument);
}

/** The provider's own variables with these values, and undefined for the rest of them. */
export function variablesFor(provider: Provider, values: Partial<Record<Setting, string>>): Environment {
  return Object.fromEntries(
    Object.entries(NAMES[provider]).map(([setting, [, name]]) => [name, values[setting as Setting]]),
  );
}

export interface Found {
  readonly value: string;
  /** For people: `--endpoint`, `PM_API_URL`, or `endpoint at main.tf:3`. */
  readonly source: string;
}

/** One place that settings may come from. An empty value counts as unset, as it does for the providers. */
export interface Layer {
  readonly provider?: Provider;
  get(setting: Setting): Found | undefined;
}

export function variable(env: Environment, name: string): Found | undefined {
  const value = env[name];
  return value ? { value, source: name } : undefined;
}

/** Both providers' variables, those of `first` first. */
export function variableLayers(env: Environment, first: Provider = "bpg"): Layer[] {
  const providers: Provider[] = first === "bpg" ? ["bpg", "telmate"] : ["telmate", "bpg"];
  return providers.map((provider) => ({
    provider,
    get(setting: Setting): Found | undefined {
      const name = NAMES[provider][setting]?.[1];
      return name === undefined ? undefined : variable(env, name);
    },
  }));
}

export function blockLayer(block: ProviderBlock | undefined): Layer {
  return {
    provider: block?.provider,
    get(setting: Setting): Found | undefined {
      const name = block && NAMES[block.provider][setting]?.[0];
      const value = name && block.arguments[name];
      if (value === undefined || value === "" || typeof value === "object") return undefined;
      return { value: String(value), source: `${name} at ${block?.location}` };
    },
  };
}

/** Why the block's arguments for these settings could not be evaluated, one sentence each. */
export function unknownArguments(block: ProviderBlock | undefined, settings: readonly Setting[]): string[] {
  return settings.flatMap((setting) => {
    const name = block && NAMES[block.provider][setting]?.[0];
    const value = name && block.arguments[name];
    return typeof value === "object" ? [`${block?.location}: ${name} could not be evaluated: ${value.unknown}`] : [];
  });
}

export function firstOf(layers: readonly Layer[], setting: Setting): Found | undefined {
  return layers.map((layer) => layer.get(setting)).find(Boolean);
}
