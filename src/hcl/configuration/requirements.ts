import { join } from "node:path";
import type { Files } from "../source.ts";
import { parseFile } from "../syntax/parse.ts";
import { blocksOfType, constantOf } from "../syntax/walk.ts";
import type { ModuleDefinition } from "./definition.ts";

/** An entry of `required_providers`. */
export interface Requirement {
  readonly localName: string;
  /** `namespace/type` in lower case. */
  readonly source: string;
  readonly constraint?: string | undefined;
}

function withoutHost(source: string): string {
  return source.toLowerCase().split("/").slice(-2).join("/");
}

/** The blocks of one type inside a module's `terraform` blocks, such as `backend` or `encryption`. */
export function terraformBlocks({ settings }: ModuleDefinition, type: string): ModuleDefinition["settings"] {
  return settings.filter((block) => block.type === "terraform").flatMap(({ body }) => blocksOfType(body, type));
}

/** The block that says where state is kept. Without one it is local. */
export function backendBlockOf(definition: ModuleDefinition): ModuleDefinition["settings"][number] | undefined {
  return terraformBlocks(definition, "backend")[0] ?? terraformBlocks(definition, "cloud")[0];
}

export function requirementsOf(definition: ModuleDefinition): Requirement[] {
  const entries = terraformBlocks(definition, "required_providers").flatMap(({ body }) => [
    ...body.attributes.values(),
  ]);
  return entries.map(({ name, value }) => {
    const field = (key: string): string | undefined => {
      const entry = value.kind === "object" ? value.entries.find((each) => constantOf(each.key) === key) : undefined;
      return constantOf(entry?.value)?.toString();
    };
    const constraint = field("version") ?? constantOf(value)?.toString();
    return { localName: name, source: withoutHost(field("source") ?? `hashicorp/${name}`), constraint };
  });
}

/** The versions in `.terraform.lock.hcl`, by `namespace/type`. */
export function lockedVersions(files: Files, directory: string): Map<string, string> {
  const file = files.read(join(directory, ".terraform.lock.hcl"));
  const providers = file ? blocksOfType(parseFile(file), "provider") : [];
  return new Map(
    providers.map(({ labels: [source = ""], body }) => [
      withoutHost(source),
      String(constantOf(body.attributes.get("version")?.value)),
    ]),
  );
}
