const hex = (number) => number.toString(16).toUpperCase().padStart(8, "0");

async function run(model, task, worker) {
  let warnings = 0;
  const warn = (text) => {
    warnings++;
    task.log.push(`WARN: ${text}`);
  };
  try {
    await model.clock.sleep(model.clock.fork);
    await worker(warn, (line) => task.log.push(line));
    task.exitstatus = warnings ? `WARNINGS: ${warnings}` : "OK";
    task.log.push(`TASK ${task.exitstatus}`);
  } catch (error) {
    task.exitstatus = [error.message, ...Object.values(error.errors ?? {})].join(" ");
    task.log.push(`TASK ERROR: ${task.exitstatus}`);
    model.record.failedTasks.push({ type: task.type, id: task.id, node: task.node, exitstatus: task.exitstatus });
  }
  task.status = "stopped";
}

/** Forks `worker(warn, log)` and returns its UPID. What the worker throws shows only in the task's exit status. */
export function startTask({ model, user, node }, type, id, worker) {
  const [pid, starttime] = [1000 + model.tasks.size, Math.floor(Date.now() / 1000)];
  const upid = `UPID:${node}:${hex(pid)}:${hex(pid)}:${hex(starttime)}:${type}:${id}:${user.id}:`;
  const task = {
    upid,
    node,
    pid,
    pstart: pid,
    starttime,
    type,
    id: String(id),
    user: user.id,
    status: "running",
    log: [],
  };
  model.tasks.set(upid, task);
  task.ended = run(model, task, worker);
  return upid;
}

/** `qmstart` for a VM, `vzstart` for a container. */
export const taskType = (guest, action) => `${guest.type === "lxc" ? "vz" : "qm"}${action}`;
