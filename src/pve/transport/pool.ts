// undici's main file also loads fetch, WebSocket, caches and mocks, which takes twice as long as starting Node.
// These two paths are not public, so package.json names one exact version.
import { setFlagsFromString } from "node:v8";
import type { Pool } from "undici";
// @ts-expect-error It has no types of its own.
import request from "undici/lib/api/api-request.js";
// @ts-expect-error It has no types of its own.
import BarePool from "undici/lib/dispatcher/pool.js";

export type RequestPool = Pick<Pool, "request">;

export function openPool(origin: string, options: Pool.Options): RequestPool {
  // The HTTP parser is WebAssembly, which takes longer to optimise than all the requests take.
  setFlagsFromString("--liftoff-only");
  return { request: request.bind(new BarePool(origin, options)) };
}
