import { failure } from "../errors.ts";

function job({ model, id }) {
  const found = model.replication.find((each) => each.id === id);
  if (!found) throw failure(`no such replication job '${id}'`);
  return found;
}

function create({ model, params: { id, target, type, schedule = "*/15" } }) {
  const [guest, jobnum] = id.split("-").map(Number);
  const source = model.guests.get(guest).node;
  if (target === source) throw failure("Source and target must not be identical");
  model.replication.push({ id, type, guest, jobnum, target, source, schedule });
}

export const replicationRoutes = {
  "GET /cluster/replication/{id}": job,
  "POST /cluster/replication": create,
};
