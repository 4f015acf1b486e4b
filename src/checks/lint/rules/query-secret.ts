import { programOf } from "../../../drift/nodes/configured.ts";
import type { Instance } from "../../../hcl/configuration/instance.ts";
import { removeLines } from "../../../hcl/edit/structure.ts";
import { placesOn } from "../../../hcl/origins.ts";
import { textOf } from "../../../hcl/source.ts";
import { constantOf, pathOf } from "../../../hcl/syntax/walk.ts";
import type { Value } from "../../../hcl/values.ts";
import { cure, editing } from "../../../support/cure.ts";
import { problem } from "../../../support/diagnostic.ts";
import { isSecretEntry, looksSecret } from "../../../terraform/secrets.ts";
import { type LintRule, placeOf } from "../subject.ts";

function runsTfpx(instance: Instance): boolean {
  const words = programOf(instance);
  return words.some((word, index) => word === "external" && /^(nodes|place|locate)$/.test(String(words[index + 1])));
}

function holdsSecret(key: string, value: Value): boolean {
  if (value.kind === "null") return false;
  const [use] = placesOn(value.trail);
  const isNamedSo = use?.kind === "traversal" && pathOf(use)?.length === 2 && looksSecret(textOf(use));
  return isNamedSo || isSecretEntry(key, value.kind === "string" ? value.value : undefined);
}

export const querySecret: LintRule = ({ project }) =>
  [...project.configuration.instances.values()].filter(runsTfpx).flatMap((instance) => {
    const query = instance.argument("query");
    const written = instance.body.attributes.get("query")?.value;
    const entries = written?.kind === "object" ? written.entries : [];
    return [...(query?.kind === "map" ? query.entries : [])]
      .filter(([key, value]) => holdsSecret(key, value))
      .map(([key]) => {
        const entry = entries.find((each) => constantOf(each.key) === key);
        const removal = entry && removeLines({ ...entry.key, end: entry.value.end });
        return problem(
          "query-secret",
          instance.address,
          `the query's ${key} holds a secret, which would be stored in clear in state and in every saved plan`,
          cure`Remove it.${editing(removal ? [removal] : [])} tfpx takes credentials from TFPX_API_TOKEN, the provider's variables or its block.`,
          entry?.key ?? placeOf(instance, ["query"]),
        );
      });
  });
