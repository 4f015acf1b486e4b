function matches(fault, request) {
  const { method, path, node, when } = fault;
  if ((method && method !== request.method) || (node && node !== request.via)) return false;
  if (path && !(path instanceof RegExp ? path.test(request.path) : path === request.path)) return false;
  return !when || when(request);
}

export function createFaults() {
  const faults = new Set();
  return {
    /** Returns a function that removes the fault. */
    add(spec) {
      const fault = { times: Number.POSITIVE_INFINITY, ...spec };
      faults.add(fault);
      return () => faults.delete(fault);
    },
    take(request) {
      const fault = [...faults].find((candidate) => matches(candidate, request));
      if (fault && --fault.times <= 0) faults.delete(fault);
      return fault;
    },
  };
}
