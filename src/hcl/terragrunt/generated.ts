import { join } from "node:path";
import { UserError } from "../../support/errors.ts";
import { indent } from "../edit/render.ts";
import { type SourceFile, type Span, textOf } from "../source.ts";
import type { Body, Expression } from "../syntax/ast.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Value } from "../values.ts";
import type { GeneratedFile, Unit } from "./unit.ts";

const templates = new WeakMap<SourceFile, Expression>();

function partsOf({ contents }: GeneratedFile): readonly Value[] {
  return contents.kind === "unknown" && contents.label === "template" ? contents.inputs : [contents];
}

/** What a generated file takes from secrets and dependencies. */
export function unknownParts(file: GeneratedFile): Value[] {
  return partsOf(file).filter(({ kind }) => kind === "unknown");
}

/** A part that is unknown, such as a decrypted password, becomes a call with an unknown result, so the rest can be read. */
export function generatedSource(file: GeneratedFile, directory: string): SourceFile | UserError {
  const parts = partsOf(file);
  const [only] = parts;
  if (parts.length === 1 && only?.kind === "unknown") {
    return new UserError(
      `${file.name} cannot be generated, because ${only.reason}`,
      "Run tfpx with the environment that `plan` gets.",
      { at: file.expression },
    );
  }
  const text = parts.reduce((before, part) => {
    if (part.kind === "string") return before + part.value;
    const isQuoted = before.slice(before.lastIndexOf("\n") + 1).split('"').length % 2 === 0;
    return before + (isQuoted ? "${terragrunt()}" : "terragrunt()");
  }, "");
  const source = { path: join(directory, file.name), text };
  templates.set(source, file.expression);
  return source;
}

/** Where a span of a generated file is written, if its line stands verbatim in the template. Else the span itself. */
export function whereWritten<Place extends Span>(place: Place): Place {
  const template = templates.get(place.file);
  if (!template) return place;
  const { text } = place.file;
  const lineStart = text.lastIndexOf("\n", place.start) + 1;
  const line = text.slice(lineStart, place.end).trimStart();
  const earlier = text.slice(0, lineStart).split(line).length;
  const pieces = textOf(template).split(line);
  if (pieces.length <= earlier) return place;
  const end = template.start + pieces.slice(0, earlier).join(line).length + line.length;
  return { ...place, file: template.file, start: end - (place.end - place.start), end };
}

/** The body of a unit that has no `inputs` of its own yet. */
export function bodyWithoutInputs({ file }: Unit): Body | undefined {
  const body = parseFile(file);
  return body.attributes.has("inputs") ? undefined : body;
}

/** The lines that set variables in a variable file, as they must stand in this body. */
export function asSettingsIn({ file }: Body, lines: readonly string[]): readonly string[] {
  return file.path.endsWith(".hcl") ? ["inputs = {", ...indent(lines), "}"] : lines;
}
