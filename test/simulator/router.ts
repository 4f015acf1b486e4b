import { ApiError, failure } from "./errors.ts";

const PLACEHOLDERS = { type: "qemu|lxc", vmid: "\\d+", volume: ".+" };

function compile([signature, handler]) {
  const [method, template] = signature.split(" ");
  const source = template.replace(/\{(\w+)\}/g, (_all, name) => `(?<${name}>${PLACEHOLDERS[name] ?? "[^/]+"})`);
  return { method, pattern: new RegExp(`^${source}$`), handler };
}

/** A call that names another node is proxied to it. */
function requireReachable(model, name) {
  const node = model.nodes.get(name);
  if (!node) throw failure(`hostname lookup '${name}' failed - failed to get address info for: ${name}`);
  if (!node.online) throw new ApiError(595, "No route to host");
}

/** Turns `{"GET /nodes/{node}": handler}` into a function from a request to its `data`. */
export function createRouter(model, auth, table) {
  const routes = Object.entries(table).map(compile);
  return (request, headers) => {
    const { method, path, params, via } = request;
    if (method === "POST" && path === "/access/ticket") return auth.login(params);
    const user = auth.authenticate({ method, headers });
    const route = routes.find((candidate) => candidate.method === method && candidate.pattern.test(path));
    if (!route) throw new ApiError(501, `Method '${method} ${path}' not implemented`);
    const named = { ...route.pattern.exec(path).groups };
    if (named.node === "localhost") named.node = via;
    if (named.node) requireReachable(model, named.node);
    return route.handler({ model, auth, user, via, params, ...named });
  };
}
