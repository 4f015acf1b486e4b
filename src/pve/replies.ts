import * as z from "zod/mini";
import { command, mention } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { parseJson } from "../support/text.ts";
import type { Connection, Credentials } from "./connection.ts";
import { PveError, saysGuestIsAbsent, UnreachableError } from "./errors.ts";
import type { HttpReply, HttpRequest } from "./transport/channel.ts";

const envelopeSchema = z.object({
  data: z.optional(z.unknown()),
  message: z.optional(z.string()),
  errors: z.optional(z.record(z.string(), z.coerce.string())),
});
type Envelope = z.infer<typeof envelopeSchema>;

const LONGEST_REASON = 500;

export interface Exchange {
  readonly endpoint: string;
  readonly connection: Connection;
  readonly request: HttpRequest;
  readonly reply: HttpReply;
}

/** The `data` of a reply, or an error that says who refused and what to do about it. */
export function parseReply<Data>(exchange: Exchange, schema: z.ZodMiniType<Data>): Data {
  const { endpoint, request, reply } = exchange;
  const envelope = envelopeSchema.safeParse(parseJson(reply.body)).data;
  if (!isFromPve(reply, envelope)) throw foreignReply(exchange);
  if (reply.status !== 200) throw refusal(exchange, envelope);
  const parsed = schema.safeParse(envelope?.data);
  if (parsed.success) return parsed.data;
  const place = ["data", ...(parsed.error.issues[0]?.path ?? [])].join(".");
  throw new UserError(
    `${endpoint} answered ${request.method} ${request.path} in a form that tfpx does not know, at ${place}`,
    "Check that it runs Proxmox VE 7, 8 or 9. If it does, report this with the version.",
  );
}

function isFromPve({ status, body }: HttpReply, envelope: Envelope | undefined): boolean {
  if (status === 200) return envelope !== undefined && "data" in envelope;
  // PVE never redirects an API call, and says 501 where others say 404.
  if (status < 400 || [404, 502, 503, 504].includes(status)) return false;
  return status >= 595 || !isHtml(body);
}

function isHtml(body: string): boolean {
  return body.trimStart().startsWith("<");
}

function foreignReply({ endpoint, connection, request, reply }: Exchange): UnreachableError {
  const { status, phrase, body } = reply;
  const title = /<title>([^<]{1,100})<\/title>/i.exec(body.slice(0, 4096))?.[1]?.trim();
  const page = isHtml(body) ? ` and an HTML page${title ? ` ("${title}")` : ""}` : "";
  const answer = withoutSecrets(`${status} ${phrase}`.trim() + page, connection);
  const isGatewayDown = status >= 502 && status <= 504;
  return new UnreachableError(
    `${endpoint} answered ${request.method} ${request.path} with ${answer}, which is not the Proxmox VE API`,
    isGatewayDown
      ? "A reverse proxy there cannot reach its node. Repair it, or pass a node's own address: --endpoint https://NODE:8006."
      : "If a reverse proxy or login page stands before the cluster, let /api2/json through it, or pass a node's own address: --endpoint https://NODE:8006.",
    isGatewayDown ? "interrupted" : "unanswered",
    !isGatewayDown,
  );
}

function refusal({ endpoint, connection, request, reply }: Exchange, envelope: Envelope | undefined): PveError {
  const { status } = reply;
  // Before 8.3 the text is in the reason phrase alone, which a reverse proxy may drop.
  const reason = withoutSecrets(envelope?.message?.trim() || reply.phrase, connection).slice(0, LONGEST_REASON);
  const parameters = envelope?.errors ?? {};
  const details = Object.entries(parameters).map(([name, fault]) => ` ${name}: ${fault.trim()}`);
  const answer = `${status} ${reason}`.trim() + withoutSecrets(details.join(";"), connection);
  const problem = `${endpoint} answered ${request.method} ${request.path} with ${answer}`;
  return new PveError(problem, cure(status, reason, request, connection.credentials), status, reason, parameters);
}

function cure(status: number, reason: string, request: HttpRequest, credentials: Credentials): string {
  if (status === 401) return loginCure(credentials);
  if (status === 403) return permissionCure(reason, request, credentials);
  if (status >= 595)
    return "The node that this concerns is down, or cut off from the cluster. Try again when it is back.";
  if (saysGuestIsAbsent(reason)) return "The guest has moved or been destroyed since it was listed. Run tfpx again.";
  if (status === 501) return "This version of Proxmox VE lacks that call. tfpx works with 7, 8 and 9.";
  return "Put that right on the cluster and try again; the node's system log may say more.";
}

function loginCure(credentials: Credentials): string {
  switch (credentials.kind) {
    case "token":
      return `Check the secret of the token ${credentials.id}, and that neither it nor its user has expired. TFPX_API_TOKEN sets another.`;
    case "password":
      return `Check the password of ${credentials.username}, and that the name ends in its realm, such as @pam or @pve. Or set TFPX_API_TOKEN.`;
    case "ticket":
      return "A ticket lasts two hours, and writing needs its CSRF token too. Get a new one, or set TFPX_API_TOKEN.";
  }
}

function permissionCure(reason: string, request: HttpRequest, credentials: Credentials): string {
  const [, path = "/", privilege] = /\((\/[^,]*), ([^)]+)\)/.exec(reason) ?? [];
  const isAudit = privilege ? privilege.includes(".Audit") : request.method === "GET";
  const holder =
    credentials.kind === "token"
      ? ["--tokens", credentials.id]
      : ["--users", credentials.kind === "password" ? credentials.username : "USER@REALM"];
  // Not a step: only a person knows the role, and whether the token's user has it.
  const pveum = (where: string, role: string): string =>
    mention(command("pveum", "acl", "modify", where, "--roles", role, ...holder));
  const grant = isAudit
    ? `Grant the role PVEAuditor: ${pveum("/", "PVEAuditor")}.`
    : `Grant a role with ${privilege ?? "that privilege"}: ${pveum(path, "ROLE")}.`;
  return credentials.kind === "token" ? `${grant} The token's user needs it too.` : grant;
}

/** A server may quote the request back. */
function withoutSecrets(text: string, { credentials, headers = {} }: Connection): string {
  const own =
    credentials.kind === "token"
      ? credentials.secret
      : credentials.kind === "password"
        ? credentials.password
        : credentials.ticket;
  // Hiding a very short value would garble ordinary words, and so give it away.
  const secrets = [own, ...Object.values(headers)].filter((secret) => secret.length >= 8);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "(secret)"), text);
}
