import type * as z from "zod/mini";
import { unique } from "../support/collections.ts";
import type { Connection } from "./connection.ts";
import { curesOfAll, UnreachableError } from "./errors.ts";
import { type ApiParameters, type ApiPath, type Reader, Session } from "./session.ts";
import type { ClientOptions } from "./transport/channel.ts";

/** One cluster's API, behind any number of endpoints. It needs no closing. */
export class PveClient implements Reader {
  /** The one that last answered comes first. */
  #sessions: readonly Session[];

  constructor(connection: Connection, options: ClientOptions) {
    this.#sessions = connection.endpoints.map((url) => new Session(url, connection, options));
  }

  /** The endpoint that is asked first. */
  get endpoint(): string {
    return this.#sessions[0]?.endpoint ?? "";
  }

  get<Data>(path: ApiPath, schema: z.ZodMiniType<Data>, query?: ApiParameters): Promise<Data> {
    return this.#failOver((session) => session.get(path, schema, query), { isRepeatable: true });
  }

  post<Data>(path: ApiPath, schema: z.ZodMiniType<Data>, parameters: ApiParameters = {}): Promise<Data> {
    return this.#failOver((session) => session.write("POST", path, schema, parameters), { isRepeatable: false });
  }

  put<Data>(path: ApiPath, schema: z.ZodMiniType<Data>, parameters: ApiParameters = {}): Promise<Data> {
    return this.#failOver((session) => session.write("PUT", path, schema, parameters), { isRepeatable: false });
  }

  delete<Data>(path: ApiPath, schema: z.ZodMiniType<Data>, parameters: ApiParameters = {}): Promise<Data> {
    return this.#failOver((session) => session.write("DELETE", path, schema, parameters), { isRepeatable: false });
  }

  /** Makes several reads of one endpoint, and of the next while the result is not good. Failing that, gives the first result. */
  readTogether<Result>(
    read: (reader: Reader) => Promise<Result>,
    isGood: (result: Result) => boolean,
  ): Promise<Result> {
    return this.#failOver(read, { isRepeatable: true, isGood });
  }

  async #failOver<Result>(
    attempt: (session: Session) => Promise<Result>,
    { isRepeatable, isGood = () => true }: { isRepeatable: boolean; isGood?: (result: Result) => boolean },
  ): Promise<Result> {
    const failures: UnreachableError[] = [];
    let best: { session: Session; result: Result } | undefined;
    for (const session of this.#sessions) {
      try {
        const result = await attempt(session);
        if (!best || isGood(result)) best = { session, result };
        if (isGood(result)) break;
      } catch (error) {
        if (!(error instanceof UnreachableError) || !(isRepeatable || error.delivery === "unsent")) throw error;
        failures.push(error);
      }
    }
    if (!best) throw allFailed(failures);
    this.#sessions = unique([best.session, ...this.#sessions]);
    return best.result;
  }
}

function allFailed(failures: readonly UnreachableError[]): UnreachableError {
  const [first] = failures;
  if (first && failures.length === 1) return first;
  return new UnreachableError(
    ["no endpoint answered:", ...failures.map((failure) => failure.message)].join("\n  "),
    curesOfAll(failures),
    failures.every((failure) => failure.delivery === "unsent") ? "unsent" : "unanswered",
    failures.every((failure) => failure.isLasting),
  );
}
