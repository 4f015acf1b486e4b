import { accessRoutes } from "./access.ts";
import { clusterRoutes } from "./cluster.ts";
import { guestReadRoutes } from "./guest-reads.ts";
import { haRoutes } from "./ha.ts";
import { storageRoutes } from "./storage.ts";

export const routes = { ...clusterRoutes, ...guestReadRoutes, ...storageRoutes, ...haRoutes, ...accessRoutes };
