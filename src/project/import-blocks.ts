import type { Configuration } from "../hcl/configuration/configuration.ts";
import { quote } from "../hcl/edit/render.ts";
import { evaluate } from "../hcl/evaluate/evaluate.ts";
import { type SpanEdit, textOf } from "../hcl/source.ts";
import type { Block } from "../hcl/syntax/ast.ts";
import { constantOf } from "../hcl/syntax/walk.ts";
import { attempt, UserError } from "../support/errors.ts";
import { formatAddress, parseAddress, withoutKeys } from "../terraform/address.ts";

export interface ImportBlock {
  readonly block: Block;
  /** From its id, where that can be evaluated. Every provider's has the node first and the VMID last. */
  readonly node?: string | undefined;
  readonly vmid?: number | undefined;
}

/** Finds the `import` block that will bring an address into state. One with a computed key covers its whole block. */
export function importBlockFinder({ root }: Configuration): (address: string) => ImportBlock | undefined {
  const [exact, whole] = [new Map<string, ImportBlock>(), new Map<string, ImportBlock>()];
  for (const block of root.definition.settings) {
    const [to, written] = ["to", "id"].map((name) => block.body.attributes.get(name)?.value);
    if (block.type !== "import" || !to) continue;
    const text = String(constantOf(to) ?? textOf(to));
    const address = attempt(() => formatAddress(parseAddress(text)));
    const id = written && evaluate(written, root.scope);
    const [, node, vmid] = (id?.kind === "string" && /^([^/]+)\/(?:.*\/)?(\d+)$/.exec(id.value)) || [];
    if (address instanceof UserError) whole.set(withoutKeys(text), { block });
    else exact.set(address, { block, node, vmid: vmid ? Number(vmid) : undefined });
  }
  return (address) => exact.get(address) ?? whole.get(withoutKeys(address));
}

/** Makes an id that is written out name another node. */
export function importIdEdit({ block }: ImportBlock, node: string): SpanEdit | undefined {
  const written = block.body.attributes.get("id")?.value;
  const id = constantOf(written);
  if (!written || typeof id !== "string") return undefined;
  return { file: written.file, start: written.start, end: written.end, text: quote(node + id.slice(id.indexOf("/"))) };
}
