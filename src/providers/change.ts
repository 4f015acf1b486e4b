/**
 * What an edit does to a running guest, at worst. `create-only` replaces it too, and a refresh cannot supply the
 * value, so that its absence from state is enough.
 */
export type Change = "in-place" | "restart" | "replace" | "create-only";
