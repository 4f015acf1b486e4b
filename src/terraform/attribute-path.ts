import type { Json } from "./state.ts";

/** Steps below an instance's `attributes`. */
export type AttributePath = readonly (string | number)[];

/** `disk[1].size`. */
export function formatPath(path: AttributePath): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

export function parsePath(path: string): AttributePath {
  return (path.match(/[^.[\]]+/g) ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

export function valueAt(value: Json | undefined, path: AttributePath | string): Json | undefined {
  return (typeof path === "string" ? parsePath(path) : path).reduce<Json | undefined>(
    (inner, step) =>
      typeof inner === "object" && inner && Object.hasOwn(inner, step) ? Reflect.get(inner, step) : undefined,
    value,
  );
}
