import { addToLifecycle } from "../../hcl/edit/ignore-changes.ts";
import { addToBody, replace } from "../../hcl/edit/structure.ts";

import { type Cure, cure, editing } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import { instanceAt } from "./causes.ts";
import type { Evidence } from "./evidence.ts";

export function addToList(address: string, name: string, items: readonly string[], evidence: Evidence): Cure {
  const instance = instanceAt(evidence.configuration, address);
  const edits = instance ? addToLifecycle(instance.block, name, items.join(", ")) : [];
  return cure`add ${listed(items, items.length)} to ${name} in the lifecycle block of ${instance?.name ?? address}${editing(edits)}`;
}

export function setToFalse(address: string, name: string, evidence: Evidence): Cure {
  const instance = instanceAt(evidence.configuration, address);
  const written = instance?.body.attributes.get(name)?.value;
  const edits = written ? [replace(written, "false")] : instance ? addToBody(instance.body, [`${name} = false`]) : [];
  return cure`set ${name} = false in ${instance?.name ?? address}${editing(edits)}`;
}
