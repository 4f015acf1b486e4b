import { listed } from "../../support/text.ts";
import type { Finding } from "../finding.ts";

export interface Paths {
  /** From the top of the repository, with forward slashes, which is how a forge names files. */
  inRepository(path: string): string;
  /** Makes the paths in a message relative. */
  shorten(text: string): string;
}

export function sentenceOf({ addresses, message }: Finding): string {
  return `${addresses.length > 0 ? `${listed(addresses)}: ` : ""}${message}.`;
}
