import * as z from "zod/mini";
import { parseJson } from "../../support/text.ts";
import type { Parameters } from "./operations.ts";

const jsonFormSchema = z.record(z.string(), z.unknown());

/** The two places in which a request has parameters. */
export interface Form {
  readonly target: string;
  readonly body: Buffer;
  readonly isJson: boolean;
}

export function parametersOf({ target, body, isJson }: Form): Parameters {
  const text = body.toString();
  const form = isJson
    ? entriesOf(text).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)])
    : new URLSearchParams(text);
  return Object.fromEntries([...new URLSearchParams(/\?.*/.exec(target)?.[0]), ...form]);
}

/** None, for a body that PVE will refuse. */
function entriesOf(json: string): [string, unknown][] {
  return Object.entries(jsonFormSchema.safeParse(parseJson(json)).data ?? {});
}

/** The other parameters stay as they were written. */
export function without(form: Form, names: readonly string[]): Form {
  if (names.length === 0) return form;
  const isKept = (pair: string): boolean => !names.some((name) => new URLSearchParams(pair).has(name));
  const encoded = (text: string): string => text.split("&").filter(isKept).join("&");
  const text = form.body.toString();
  const body = form.isJson
    ? JSON.stringify(Object.fromEntries(entriesOf(text).filter(([name]) => !names.includes(name))))
    : encoded(text);
  return { ...form, target: form.target.replace(/(?<=\?).*/, encoded), body: Buffer.from(body) };
}
