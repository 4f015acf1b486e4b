import type { Configuration } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { textOf } from "../hcl/source.ts";
import { constantOf } from "../hcl/syntax/walk.ts";
import { attempt, UserError } from "../support/errors.ts";
import { formatAddress, parseAddress, withoutKeys } from "../terraform/address.ts";

/** Tells whether an `import` block will bring an instance into state. One with a computed key covers its whole block. */
export function importBlockFinder({ root }: Configuration): (instance: Instance) => boolean {
  const [exact, whole] = [new Set<string>(), new Set<string>()];
  for (const { type, body } of root.definition.settings) {
    const to = type === "import" ? body.attributes.get("to")?.value : undefined;
    if (!to) continue;
    const text = String(constantOf(to) ?? textOf(to));
    const address = attempt(() => formatAddress(parseAddress(text)));
    if (address instanceof UserError) whole.add(withoutKeys(text));
    else exact.add(address);
  }
  return ({ address }) => exact.has(address) || whole.has(withoutKeys(address));
}
