import type { Instance } from "../../hcl/configuration/instance.ts";
import { renderValue } from "../../hcl/edit/render.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { toPlain, type Value } from "../../hcl/values.ts";
import type { Subject } from "../goal.ts";
import type { Home } from "./homes.ts";

/** One lookup on the way from the table to a subject. */
export interface Step {
  readonly instance: Instance;
  /** The key that this instance looks up, and the HCL that gives it for any instance of the block. */
  readonly key: string;
  readonly keyText: string;
  /** What is wrapped. Absent for a module call that only hands its part of the table down. */
  readonly wraps?: Expression | undefined;
  /** Instead, an argument to add to the call, and the default that it falls back to. */
  readonly adds?: { readonly name: string; readonly fallback: string };
}

/** An entry of a table, without the lookups that make it count. */
export interface Entry {
  readonly home: Home;
  /** One for each level of the table. */
  readonly keys: readonly string[];
  readonly value: Value;
  /** What the configuration gave when the pin was made, as HCL; absent if that was unknown. */
  readonly replaces?: string | undefined;
  readonly sensitive?: boolean | undefined;
}

/** An entry that holds a subject at a value. */
export interface Pin extends Subject, Entry {
  readonly steps: readonly Step[];
}

export function renderKnown(value: Value): string | undefined {
  const plain = toPlain(value);
  return plain === undefined ? undefined : renderValue(plain);
}

/** Whether the owner has since changed the value underneath, to no effect. */
export function isHiding(pin: Pin, underneath: Value): boolean {
  const current = renderKnown(underneath);
  return (
    pin.replaces !== undefined &&
    current !== undefined &&
    current !== pin.replaces &&
    current !== renderKnown(pin.value)
  );
}
