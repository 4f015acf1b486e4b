import { accessRoutes } from "./access.ts";
import { cloneRoutes } from "./clone.ts";
import { clusterRoutes } from "./cluster.ts";
import { diskRoutes } from "./disks.ts";
import { fileRoutes } from "./files.ts";
import { firewallRoutes } from "./firewall.ts";
import { guestReadRoutes } from "./guest-reads.ts";
import { guestWriteRoutes } from "./guest-writes.ts";
import { haRoutes } from "./ha.ts";
import { migrationRoutes } from "./migration.ts";
import { powerRoutes } from "./power.ts";
import { replicationRoutes } from "./replication.ts";
import { snapshotRoutes } from "./snapshots.ts";
import { storageRoutes } from "./storage.ts";
import { taskRoutes } from "./tasks.ts";

export const routes = {
  ...clusterRoutes,
  ...guestReadRoutes,
  ...storageRoutes,
  ...taskRoutes,
  ...haRoutes,
  ...accessRoutes,
  ...guestWriteRoutes,
  ...cloneRoutes,
  ...powerRoutes,
  ...migrationRoutes,
  ...diskRoutes,
  ...fileRoutes,
  ...firewallRoutes,
  ...replicationRoutes,
  ...snapshotRoutes,
};
