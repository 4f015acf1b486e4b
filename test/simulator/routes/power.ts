import { failure } from "../errors.ts";
import { labelOf } from "../guests.ts";
import { requireStartable, restart, start, stop } from "../operations/power.ts";
import { taskType } from "../tasks.ts";
import { startGuestTask, writableGuest } from "./guest-writes.ts";

const ACTIONS = { start, stop, shutdown: stop, reboot: restart, reset: restart };
const HA_REQUESTS = { start: ["hastart", "started"], stop: ["hastop", "stopped"], shutdown: ["hastop", "stopped"] };

function changePower(request) {
  const { model, action } = request;
  const guest = writableGuest(request, "VM.PowerMgmt");
  const resource = model.ha.resources.get(guest.vmid);
  if (resource && HA_REQUESTS[action]) {
    const [type, state] = HA_REQUESTS[action];
    resource.state = state;
    const isDone = () => action === "start" && guest.status === "running";
    return startGuestTask(request, type, (warn) => isDone() || ACTIONS[action](model, guest, warn));
  }
  if (guest.type === "lxc" && action === "start") requireStartable(guest);
  const mustRun = guest.type === "lxc" ? action !== "start" : ACTIONS[action] === restart;
  if (mustRun && guest.status !== "running") throw failure(`${labelOf(guest)} ${guest.vmid} not running`);
  return startGuestTask(request, taskType(guest, action), (warn) => ACTIONS[action](model, guest, warn));
}

export const powerRoutes = {
  "POST /nodes/{node}/{type}/{vmid}/status/(?<action>start|stop|shutdown|reboot|reset)": changePower,
};
