import type { Instance } from "../../../hcl/configuration/instance.ts";
import { addIgnored } from "../../../hcl/edit/ignore-changes.ts";
import { same, unknownsBehind } from "../../../hcl/evaluate/fingerprint.ts";
import { placesOn } from "../../../hcl/origins.ts";
import { textOf } from "../../../hcl/source.ts";
import type { Value } from "../../../hcl/values.ts";
import { declaresTemplate } from "../../../providers/pitfalls.ts";
import { providerOf } from "../../../providers/registry.ts";
import { cure, editing } from "../../../support/cure.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { type ConfiguredGuest, type LintRule, placeOf } from "../subject.ts";

interface PlacedFile {
  readonly instance: Instance;
  readonly argument: string;
  readonly node: Value;
}

/** By the reference that gives a file's id. One that ignores its node is never replaced because of it. */
function placedFiles(resources: readonly Instance[]): Map<string, PlacedFile> {
  return new Map(
    resources.flatMap((instance) => {
      const [type = ""] = instance.block.labels;
      const argument = providerOf(type)?.fileTypes.get(type)?.nodeArgument;
      const node = argument && !instance.ignores(argument) && instance.argument(argument);
      return argument && node ? [[`${instance.address}.id`, { instance, argument, node }]] : [];
    }),
  );
}

/** Whether one edit changes both. Two literals that happen to be equal can be changed apart. */
function isOneValue(a: Value, b: Value): boolean {
  if (!same(a, b)) return false;
  if (a.kind === "unknown") return true;
  const [first, second] = [placesOn(a.trail).at(-1), placesOn(b.trail).at(-1)];
  // A value from the command line or the environment is written nowhere, so its trail ends at a reference.
  return !!first && !!second && (first === second || (first.kind === "traversal" && textOf(first) === textOf(second)));
}

function faultsOf(
  { instance, type, nodeArgument }: ConfiguredGuest,
  files: ReadonlyMap<string, PlacedFile>,
): Diagnostic[] {
  const node = instance.argument(nodeArgument);
  if (!node || instance.ignores(nodeArgument)) return [];
  return [...instance.arguments()]
    .filter(([path]) => type.replacingFileArguments?.test(path) && !instance.ignores(path))
    .flatMap(([path, value]) =>
      unknownsBehind(value).flatMap(({ label }) => {
        const file = files.get(label);
        if (!file || !isOneValue(node, file.node)) return [];
        return problem(
          "file-shares-node",
          instance.address,
          `${file.instance.name} is placed by the same value as the guest, so changing that value to follow a move replaces the file, and with it the guest`,
          [
            `Give the file a ${file.argument} of its own, best with shared storage.`,
            cure`Or add ${path} to ignore_changes.${editing(addIgnored(instance.block, path))}`,
          ],
          placeOf(instance, path.split(/[[\].]+/)),
        );
      }),
    );
}

export const fileSharesNode: LintRule = ({ resources, guests }) => {
  const files = placedFiles(resources);
  return files.size === 0
    ? []
    : guests
        .filter(({ type, attributes }) => !declaresTemplate(type, attributes))
        .flatMap((guest) => faultsOf(guest, files));
};
