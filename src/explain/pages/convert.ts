import type { Area } from "../page.ts";

export const CONVERT: Area = {
  heading: "Converting to another provider",
  manual: "convert.md",
  pages: {
    "not-convertible": {
      title: "Part of the root module cannot be converted.",
      meaning: "The message gives the place and the reason. A conversion is all or nothing, so nothing was written.",
      cure: "Change that part as the message says, and convert again.",
    },
    "convert-would-change": {
      title: "The new provider would change a guest.",
      meaning: "The converted block and the guest differ, so the first plan would not be empty. Nothing was written.",
      cure: "Adopt what changed on the cluster with `tfpx sync`, and apply what is still to be applied. Write into the block what it leaves to its template. Then convert again.",
    },
    "converted-differently": {
      title: "Part of the converted configuration does not work exactly as before.",
      meaning:
        "The new provider has no exact match for it. The same warning names other workspaces, whose guests have not been handed over.",
      cure: "Read that part of the change. Do not apply in another workspace until you have converted there too, as the message describes.",
    },
    "convert-environment": {
      title: "The new provider reads other environment variables.",
      meaning: "The message lists each old name with its new one.",
      cure: "Change those that you set, in CI too.",
    },
  },
};
