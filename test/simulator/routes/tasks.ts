import { badParameter } from "../errors.ts";

function taskOf({ model, user, node, upid }) {
  const task = model.tasks.get(upid);
  if (task?.node !== node) throw badParameter("upid", "no such task");
  if (task.user !== user.id) user.require(`/nodes/${node}`, "Sys.Audit");
  return task;
}

function statusOf({ log: _log, ended: _ended, user: owner, ...status }) {
  const [user, tokenid] = owner.split("!");
  return { ...status, user, tokenid };
}

/** In a list, `status` is the exit status, and a running task has none. */
function listed(tasks) {
  return tasks.reverse().map((task) => {
    const { exitstatus, ...entry } = statusOf(task);
    return { ...entry, status: exitstatus };
  });
}

function nodeTasks({ model, node, params: { source = "archive", limit = 50, vmid } }) {
  const wanted = { archive: ["stopped"], active: ["running"], all: ["running", "stopped"] }[source];
  const tasks = [...model.tasks.values()].filter((task) => task.node === node && wanted.includes(task.status));
  return listed(tasks.filter(({ id }) => !vmid || id === vmid)).slice(0, Number(limit));
}

export const taskRoutes = {
  "GET /nodes/{node}/tasks/{upid}/status": (request) => statusOf(taskOf(request)),
  "GET /nodes/{node}/tasks/{upid}/log": (request) => taskOf(request).log.map((t, index) => ({ n: index + 1, t })),
  "GET /nodes/{node}/tasks": nodeTasks,
  "GET /cluster/tasks": ({ model, user }) => (user.can("/", "Sys.Audit") ? listed([...model.tasks.values()]) : []),
};
