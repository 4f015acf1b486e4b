import * as z from "zod/mini";
import { parseJson } from "../../support/text.ts";

/** A whole reply, for the few that the gate looks into. */
export interface Reply {
  readonly status: number;
  readonly phrase: string;
  /** Names and values in turn. */
  readonly headers: readonly string[];
  readonly body: Buffer;
}

/** A GET of a path below `/api2/json`, with the credentials of the request in hand: the gate has none of its own. */
export type Ask = (path: string) => Promise<Reply>;

const envelopeSchema = z.looseObject({ data: z.optional(z.unknown()), message: z.optional(z.string()) });

function envelopeOf({ body }: Reply): z.infer<typeof envelopeSchema> {
  return envelopeSchema.safeParse(parseJson(body.toString())).data ?? {};
}

/** Undefined for a refusal, and for data of another form. */
export function dataOf<Data>(reply: Reply, schema: z.ZodMiniType<Data>): Data | undefined {
  return reply.status === 200 ? schema.safeParse(envelopeOf(reply).data).data : undefined;
}

/** A proxy's word that the node did not answer it. With 595, that proxy never reached the node. */
export function isLost({ status }: Reply): boolean {
  return status > 501 && status !== 595;
}

/** Before 8.3 PVE's words are in the reason phrase alone, which a reverse proxy may drop. */
export function reasonOf(reply: Reply): string {
  return envelopeOf(reply).message?.trim() || reply.phrase;
}

export function withData(reply: Reply, data: unknown): Reply {
  return { ...reply, body: Buffer.from(JSON.stringify({ ...envelopeOf(reply), data })) };
}

/** A refusal in PVE's own form. */
export function refusal(status: number, phrase: string, errors?: Readonly<Record<string, string>>): Reply {
  return {
    status,
    phrase: phrase.replace(/[^ -~]+/g, " "),
    headers: ["Content-Type", "application/json;charset=UTF-8"],
    body: Buffer.from(JSON.stringify({ data: null, message: phrase, errors })),
  };
}

/** Undefined if the cluster does not say, for whatever reason. */
export function read<Data>(ask: Ask, path: string, schema: z.ZodMiniType<Data>): Promise<Data | undefined> {
  return ask(path).then(
    (reply) => dataOf(reply, schema),
    () => undefined,
  );
}
