import { createInterface } from "node:readline";

/** Reads one line. Only "yes" agrees; the end of the input and an interruption do not. */
export async function answersYes(input: NodeJS.ReadableStream, signal?: AbortSignal): Promise<boolean> {
  const lines = createInterface({ input, terminal: false, signal });
  const answer = await new Promise<string>((resolve) => lines.once("line", resolve).once("close", () => resolve("")));
  lines.close();
  return answer.trim() === "yes";
}
