export { diagnosticsAsJson as noticesAsJson, exitStatusOf, printDiagnostics as printNotices } from "./diagnostics.ts";
