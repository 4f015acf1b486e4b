import type { Credentials } from "../../pve/connection.ts";
import { UserError } from "../../support/errors.ts";
import { type Found, firstOf, type Layer } from "./layers.ts";
import type { Setting } from "./names.ts";
import { parseHeaderValue } from "./values.ts";

export interface FoundCredentials {
  readonly credentials: Credentials;
  readonly source: string;
}

export const CREDENTIAL_SETTINGS: readonly Setting[] = [
  "token",
  "tokenId",
  "tokenSecret",
  "ticket",
  "username",
  "password",
];

/**
 * The first layer that holds a secret decides; within it a token comes before a ticket, and that before a password.
 * The name that goes with the secret may be elsewhere, as when the block has the user and the environment the password.
 */
export function findCredentials(layers: readonly Layer[], block: Layer): FoundCredentials | undefined {
  for (const layer of layers) {
    const nearest = [...layers.filter((other) => other === layer || other === block), ...layers];
    const found = credentialsIn(layer, (setting) => firstOf(nearest, setting));
    if (found) return found;
  }
  return undefined;
}

function credentialsIn(layer: Layer, partner: (setting: Setting) => Found | undefined): FoundCredentials | undefined {
  const token = layer.get("token");
  if (token) return parseToken(token);

  const [id, secret] = [partner("tokenId"), layer.get("tokenSecret")];
  if (id && secret) return parseToken({ value: `${id.value.trim()}=${secret.value.trim()}`, source: both(id, secret) });

  const [ticket, csrf] = [layer.get("ticket"), partner("csrfToken")];
  if (ticket) {
    const csrfToken = csrf && parseHeaderValue(csrf);
    return { credentials: { kind: "ticket", ticket: parseHeaderValue(ticket), csrfToken }, source: ticket.source };
  }

  const [username, password] = [partner("username"), layer.get("password")];
  if (!username || !password) return undefined;
  return {
    credentials: { kind: "password", username: username.value.trim(), password: password.value },
    source: both(username, password),
  };
}

export function parseToken(found: Found): FoundCredentials {
  const [, id, secret] = /^(?:PVEAPIToken=)?(.+@[^@!]+![^!=]+)=(.+)$/.exec(parseHeaderValue(found)) ?? [];
  if (id && secret) return { credentials: { kind: "token", id, secret }, source: found.source };
  throw new UserError(
    `the API token from ${found.source} is not of the form USER@REALM!NAME=SECRET`,
    "Correct it. In a shell, put it in single quotes, or the ! is expanded.",
  );
}

function both(first: Found, second: Found): string {
  return `${first.source} and ${second.source}`;
}
