import type { Instance } from "../hcl/configuration/instance.ts";
import type { Difference } from "../hcl/configuration/snapshot.ts";
import type { Span } from "../hcl/source.ts";
import type { Value } from "../hcl/values.ts";

/** One argument of one instance. */
export interface Subject {
  readonly address: string;
  /** A path such as `name` or `block[0].name`. */
  readonly argument: string;
}

/** What a subject should evaluate to. */
export interface Goal extends Subject {
  readonly value: Value;
  /** Whether another value means the same to the provider, as tags in another order do. */
  readonly accepts?: ((given: Value) => boolean) | undefined;
  /** Whether a pin may hold it there. */
  readonly mayPin?: boolean;
  /**
   * One of an instance's many settings, as opposed to its node. It is followed through operations such as `join`, it is
   * added if it is not written, and the key of its pin names it.
   */
  readonly isSetting?: boolean;
  /** State marks the value sensitive, and a plan would show the loss of that mark as a change. */
  readonly sensitive?: boolean;
  /** Arguments that read the subject itself and are allowed to change with it. */
  readonly readers?: readonly Reader[] | undefined;
}

/** An argument that reads a subject itself. */
export interface Reader extends Difference {
  readonly instance?: Instance | undefined;
  /** The deployment that it is in, if it reads the subject through an output. */
  readonly label?: string;
}

export function isHere({ label }: Reader): boolean {
  return label === undefined;
}

/** Why an edit that would reach a goal cannot be made. */
export interface Obstacle {
  readonly kind: "obstacle";
  readonly at: Span;
  readonly reason: string;
  readonly blocksPin: boolean;
}

export function obstacle(at: Span, reason: string, blocksPin = false): Obstacle {
  return { kind: "obstacle", at, reason, blocksPin };
}

export function keyOf({ address, argument }: Subject): string {
  return `${address}.${argument}`;
}

export function argumentOf(
  instances: ReadonlyMap<string, Instance>,
  { address, argument }: Subject,
): Value | undefined {
  const instance = instances.get(address);
  return instance?.argument(argument) ?? instance?.arguments().get(argument);
}
