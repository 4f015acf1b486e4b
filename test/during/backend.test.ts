import { describe, expect } from "vitest";
import { testWith } from "../support/binaries.ts";
import { writeTree } from "../support/tree.ts";
import { delayNextPush, FIXED, MAIN, onBackend } from "./support.ts";

const failToUnlock = (method) => (method === "UNLOCK" ? 502 : undefined);

describe.each(["tofu", "terraform"])("%s", (binary) => {
  const test = testWith(binary);

  test("R5: a lock that was not released is named, with the command that releases it", async () => {
    const site = await onBackend(binary);
    site.backend.intercept = failToUnlock;
    const result = await site.json(["sync-nodes"]);
    const steps = [{ argv: [binary, "force-unlock", JSON.parse(site.backend.lock).ID] }];
    expect(result).toMatchObject({
      status: 2,
      outcome: "written",
      problems: [{ code: "lock-left", cures: [{ steps }] }],
    });
    expect([site.files()["main.tf"], site.storedNode()]).toEqual([FIXED, "birch"]);
  });

  test("a lock that was released although its reply was lost needs no word", async () => {
    const { backend, json } = await onBackend(binary);
    backend.intercept = (method) => {
      if (method !== "UNLOCK") return undefined;
      Object.assign(backend, { lock: "", intercept() {} });
      return 502;
    };
    expect(await json(["sync-nodes"])).toMatchObject({ status: 0, outcome: "written", problems: [] });
  });

  test("a lock that another run has taken since is not offered for release", async () => {
    const { backend, json } = await onBackend(binary);
    backend.intercept = (method) => {
      if (method === "UNLOCK")
        backend.lock = JSON.stringify({ ID: "theirs", Operation: "OperationTypeApply", Who: "ci@x" });
      return failToUnlock(method);
    };
    expect((await json(["sync-nodes"])).problems).toMatchObject([{ code: "lock-left", cures: [{ steps: [] }] }]);
  });

  test.for(["before", "after"])("R6: a push that is stored %s the next run is settled by it", async (when) => {
    const site = await onBackend(binary);
    const store = delayNextPush(site.backend);
    const { status, error } = await site.json(["sync-nodes"]);
    expect([status, error.code, site.files()["main.tf"]]).toEqual([1, "unfinished-change", FIXED]);
    expect(error.message).toContain("unknown whether the state was or will be stored");
    expect(error.nextStep).not.toContain("Nothing was changed");
    if (when === "before") store();
    // This run has no reason of its own to write the node.
    expect((await site.json(["disk", "patch"])).stderr).toContain("has now been finished");
    expect(site.storedNode()).toBe("birch");
    if (when === "after") store();
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, outcome: "nothing" });
    expect([site.files()["main.tf"].includes('"birch"'), site.storedNode()]).toEqual([true, "birch"]);
  });
});

describe("with tofu", () => {
  const test = testWith("tofu");

  test("a push that is refused changes nothing, and a lock left with it is named", async () => {
    const site = await onBackend("tofu");
    site.backend.intercept = (method) => (method === "POST" ? 403 : failToUnlock(method));
    const { error } = await site.json(["sync-nodes"]);
    expect(error.nextStep).toMatch(/^Nothing was changed\. Release it with `tofu force-unlock /);
    expect([site.files()["main.tf"], site.hasJournal()]).toEqual([MAIN, false]);
  });

  test("an unanswered push is not repeated for files that were put back", async () => {
    const site = await onBackend("tofu");
    delayNextPush(site.backend);
    await site.json(["sync-nodes"]);
    writeTree(site.cwd, { "main.tf": MAIN });
    expect((await site.json(["undo"])).stderr).toContain("has now been reversed");
    expect(site.storedNode()).toBe("alder");
  });

  test("the hook mentions an unfinished change, whose files are about to be committed", async () => {
    const site = await onBackend("tofu");
    delayNextPush(site.backend);
    await site.json(["sync-nodes"]);
    expect((await site.run(["hook", "sync-nodes", "--timeout", "60"])).stdout).toMatch(/is unfinished/);
  });

  test("apply settles an unfinished change before it plans", async () => {
    const site = await onBackend("tofu");
    delayNextPush(site.backend);
    await site.json(["sync-nodes"]);
    expect((await site.run(["apply", "-input=false"])).stderr).toContain("has now been finished");
    expect(site.storedNode()).toBe("birch");
  });

  test("push-nodes does not migrate when its test of the lock leaves the state locked", async () => {
    const site = await onBackend("tofu");
    writeTree(site.cwd, { "main.tf": FIXED.replace("alder", "cedar") });
    site.backend.intercept = failToUnlock;
    expect(await site.json(["push-nodes", "--yes"])).toMatchObject({ status: 1, error: { code: "lock-left" } });
    expect(site.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });
});
