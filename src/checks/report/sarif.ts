import manifest from "../../../package.json" with { type: "json" };
import { unique } from "../../support/collections.ts";
import type { Finding, Report } from "../finding.ts";
import { type Paths, sentenceOf } from "./wording.ts";

/** In a message, braces would be placeholders, and brackets links. */
function messageOf(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&") };
}

function locationOf({ location, root, addresses }: Finding, { inRepository }: Paths): object {
  const uri = inRepository(location?.path ?? root)
    .split("/")
    .map(encodeURIComponent)
    .join("/");
  return {
    physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region: { startLine: location?.line ?? 1 } },
    logicalLocations: addresses.map((fullyQualifiedName) => ({ fullyQualifiedName, kind: "resource" })),
  };
}

/** A SARIF 2.1.0 log, for code scanning. */
export function asSarif({ findings, notes, errors }: Report, paths: Paths): object {
  const rules = unique(findings.map(({ rule }) => rule));
  const notifications = (level: string, remarks: Report["notes"]): object[] =>
    remarks.map(({ root, message, nextStep }) => ({
      level,
      message: messageOf(`${paths.inRepository(root)}: ${paths.shorten(`${message}\n${nextStep}`)}`),
    }));
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    ruleIndex: rules.indexOf(finding.rule),
    level: finding.severity === "problem" ? "error" : "warning",
    message: messageOf(paths.shorten(`${sentenceOf(finding)} ${finding.nextStep}`)),
    locations: [locationOf(finding, paths)],
  }));
  const invocation = {
    executionSuccessful: errors.length === 0,
    toolExecutionNotifications: [...notifications("note", notes), ...notifications("error", errors)],
  };
  const driver = { name: manifest.name, version: manifest.version, rules: rules.map((id) => ({ id })) };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, invocations: [invocation], results }],
  };
}
