import manifest from "../../../package.json" with { type: "json" };
import { unique } from "../../support/collections.ts";
import { nextStepOf } from "../../support/cure.ts";
import { type Paths, type ReportLine, remarkOf, type Sections, sentenceOf } from "./report.ts";

/** In a message, braces would be placeholders, and brackets links. */
function messageOf(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&") };
}

function locationOf({ location, root, addresses }: ReportLine, { inRepository }: Paths): object {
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
export function asSarif({ findings, notes, errors }: Sections, paths: Paths): object {
  const rules = unique(findings.map(({ code }) => code));
  const notifications = (level: string, remarks: readonly ReportLine[]): object[] =>
    remarks.map((each) => ({
      level,
      message: messageOf(
        `${paths.inRepository(each.root)}: ${paths.shorten(`${remarkOf(each)}\n${nextStepOf(each)}`)}`,
      ),
    }));
  const results = findings.map((finding) => ({
    ruleId: finding.code,
    ruleIndex: rules.indexOf(finding.code),
    level: finding.severity === "problem" ? "error" : "warning",
    message: messageOf(paths.shorten(`${sentenceOf(finding)} ${nextStepOf(finding)}`)),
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
