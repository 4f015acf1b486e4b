import { fileURLToPath } from "node:url";
import { readTree } from "../../support/tree.ts";

export const CONVERT = ["convert", "--to", "bpg"];

export const folderOf = (name, side) => fileURLToPath(new URL(`roots/${name}/${side}`, import.meta.url));

export const rootFiles = (name, side = "before") => readTree(folderOf(name, side));
