// What keeps a module from being converted, apart from the arguments of its blocks.
import { basename } from "node:path";
import { textOf } from "../../hcl/source.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";
import type { Conversion } from "../../providers/conversion/schema.ts";
import type { Findings } from "./findings.ts";
import { localSourceOf, type ModuleText } from "./modules.ts";
import { requirementsIn } from "./requirements.ts";

export function reportObstacles(module: ModuleText, conversion: Conversion, findings: Findings): void {
  const { to, types } = conversion;
  const mentions = (text: string): boolean => [...types.keys()].some((type) => new RegExp(`\\b${type}\\b`).test(text));
  const requirements = requirementsIn(module, conversion);
  const providerType = to.importer.source.split("/")[1] ?? "";
  for (const { entry, isNew } of requirements) {
    if (isNew)
      findings.refuse(
        entry,
        `${to.name} is required here already, and one provider cannot take the place of two`,
        "Move its resources to a root module of their own, and convert again.",
      );
  }
  if (requirements.some(({ isNew }) => isNew)) return;
  for (const body of module.bodies) {
    const isOverride = /(^|_)override\./.test(basename(body.file.path));
    const configures = body.blocks.some(
      ({ type, labels }) => type === "provider" && requirements.some(({ entry }) => entry.name === labels[0]),
    );
    if (
      (isJson(body.file) || isOverride) &&
      (mentions(body.file.text) || configures || (isOverride && body.file.text.includes(providerType)))
    ) {
      findings.refuse(
        body,
        `tfpx does not convert ${isOverride ? "an override file" : "JSON syntax"}`,
        `${isOverride ? "Merge it into the blocks that it overrides" : "Write it in native syntax"}, and convert again.`,
      );
    }
    for (const block of body.blocks) {
      const [type = ""] = block.labels;
      const source = block.type === "module" ? block.body.attributes.get("source")?.value : undefined;
      if (
        /^(resource|data)$/.test(block.type) &&
        conversion.isOwnType(type) &&
        !(block.type === "resource" && types.has(type))
      )
        findings.refuse(block, `tfpx cannot convert ${type}`, conversion.adviceFor(type));
      else if (/^(import|removed)$/.test(block.type) && mentions(textOf(block)))
        findings.refuse(
          block,
          `this ${block.type} block is for the old provider`,
          "Apply it if that is still to do, delete it, and convert again.",
        );
      else if (
        source &&
        !localSourceOf(block) &&
        (constantOf(source) === undefined || textOf(source).toLowerCase().includes(providerType))
      )
        findings.refuse(
          source,
          "this module is not a local one, so tfpx cannot convert it",
          "Copy it into the repository, call the copy, and convert again.",
        );
    }
  }
}
