import { isDeepStrictEqual } from "node:util";
import { isDiskArgument, replacedBy } from "../../../providers/planned.ts";
import { listed } from "../../../support/text.ts";
import { valueAt } from "../../../terraform/attribute-path.ts";
import { nameOf, type PlanRule, shellWord } from "../evidence.ts";
import { filesToBlame } from "./replaced-by-file.ts";

export const replacedByDisks: PlanRule = {
  id: "replaced-by-disks",
  summary: "a guest is replaced because of its disks or mount points",
  check: ({ suspects, plan }) =>
    suspects.flatMap((suspect) => {
      const { address, action, change, drift, provider } = suspect;
      const explained = filesToBlame(suspect, plan).map(({ path }) => path);
      const paths = replacedBy(change).filter(
        (path) => isDiskArgument(provider, path.replace(/[.[].*/, "")) && !explained.includes(path),
      );
      if (action !== "replace" || paths.length === 0) return [];
      const hasDrifted = paths.some(
        (path) => !isDeepStrictEqual(valueAt(drift?.before, path), valueAt(drift?.after, path)),
      );
      const [patch, push] = ["patch", "push"].map((verb) => `\`tfpx disk ${verb} ${shellWord(address)}\``);
      return {
        address,
        cause: `${nameOf(suspect)} would be destroyed and created again, because ${listed(paths)} changed ${hasDrifted ? "on the cluster" : "in the configuration"}`,
        cure: hasDrifted
          ? `Run ${patch} to adopt the change.`
          : `Run ${push} to carry out the change in place, or ${patch} if the guest has it already.`,
      };
    }),
};
