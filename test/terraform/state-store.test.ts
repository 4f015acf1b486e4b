import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { StateStore } from "../../src/terraform/state-store.ts";

const stateAt = (serial) => JSON.stringify({ version: 4, serial, lineage: "l" });

/** A store whose pulls end when the test says so. */
function open(location = { workspace: "default" }) {
  const pulls = [];
  const pull = () => new Promise((resolve, reject) => pulls.push({ resolve, reject }));
  return { pulls, store: new StateStore({ location, name: "state", isEncrypted: () => false, pull }) };
}

test("an early pull starts at once, and is the one that is read", async () => {
  const { pulls, store } = open();
  store.pullEarly();
  pulls[0].resolve(stateAt(1));
  expect([(await store.encryptedIf(() => true).read()).serial, pulls.length]).toEqual([1, 1]);
});

test("a pull that was forgotten is waited for, and then not used", async () => {
  const { pulls, store } = open();
  store.pullEarly().forget();
  const read = store.read();
  await setImmediate();
  expect(pulls).toHaveLength(1);
  pulls[0].resolve(stateAt(1));
  await setImmediate();
  pulls[1].resolve(stateAt(2));
  expect((await read).serial).toBe(2);
});

test("an early pull that fails is tried again by the reader", async () => {
  const { pulls, store } = open();
  store.pullEarly();
  pulls[0].reject(new Error("first"));
  await setImmediate();
  const read = store.read();
  await setImmediate();
  pulls[1].reject(new Error("second"));
  await expect(read).rejects.toThrow("second");
});

test("the configuration's encryption counts for the binary's state, and not for a plain file", () => {
  const stores = [open().store, open({ file: "/state" }).store];
  expect(stores.map((store) => store.encryptedIf(() => true).backend.isEncrypted())).toEqual([true, false]);
});

test("a state is the pushed text whatever its serial, and not with any other difference", async () => {
  const { pulls, store } = open();
  store.pullEarly();
  pulls[0].resolve(`${stateAt(4)}\n`);
  expect([await store.is(stateAt(2)), await store.is(stateAt(2).replace('"l"', '"m"'))]).toEqual([true, false]);
});
