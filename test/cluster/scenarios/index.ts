import { clones } from "./applies.ts";
import { container, diskMove, diskPatch, diskPush, importing, sync } from "./drift.ts";
import { keepData, keepMount } from "./keeping.ts";
import { guard, ha, move, placement, pushNodes } from "./moves.ts";
import { readPrivileges, writePrivileges } from "./privileges.ts";

export const SCENARIOS = [
  move,
  guard,
  pushNodes,
  ha,
  placement,
  sync,
  diskPatch,
  diskPush,
  diskMove,
  container,
  importing,
  clones,
  keepData,
  keepMount,
  readPrivileges,
  writePrivileges,
];
