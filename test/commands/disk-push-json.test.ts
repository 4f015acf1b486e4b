import { expect, test } from "vitest";
import { diskBlock, diskEstate, vmBlock } from "../drift/disks/support.ts";

test("disk push --json has `files` and `diff` whatever its outcome, as every command that writes does", async () => {
  const place = await diskEstate(vmBlock(diskBlock("scsi0", 8) + diskBlock("scsi1", 10)));
  const push = (...flags) => place.json(["disk", "push", ...flags]);
  expect(await push("--dry-run")).toMatchObject({ outcome: "dry-run", files: [], diff: "" });
  expect(await push()).toMatchObject({ outcome: "declined", files: [], diff: "" });
  expect(await push("--yes")).toMatchObject({
    outcome: "pushed",
    files: [],
    diff: expect.stringContaining("+ disk[1]"),
  });
  expect(await push("--yes")).toMatchObject({ outcome: "nothing", files: [], diff: "" });
});
