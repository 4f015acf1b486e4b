import type { ConnectionSchema } from "../connection/names.ts";

export const telmateConnection: ConnectionSchema = {
  apiPath: "/api2/json",
  names: {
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
