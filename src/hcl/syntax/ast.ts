import type { Span } from "../source.ts";

/** Native and JSON syntax both parse to these nodes. Every node is the span of its own text. */
export type Expression =
  | Literal
  | Template
  | Tuple
  | ObjectExpression
  | Name
  | Traversal
  | Splat
  | Call
  | For
  | Conditional
  | Unary
  | Binary
  | Parentheses;

export interface Literal extends Span {
  readonly kind: "literal";
  readonly value: string | number | boolean | null;
}

export interface Template extends Span {
  readonly kind: "template";
  /** `%{if}` is a conditional, and `%{for}` a `for` whose results are joined. */
  readonly parts: readonly (string | Expression)[];
}

export interface Tuple extends Span {
  readonly kind: "tuple";
  readonly items: readonly Expression[];
}

export interface ObjectExpression extends Span {
  readonly kind: "object";
  readonly entries: readonly ObjectEntry[];
}

export interface ObjectEntry {
  /** A bare name is a string literal here. */
  readonly key: Expression;
  readonly value: Expression;
}

export interface Name extends Span {
  readonly kind: "name";
  readonly name: string;
}

/** `target.key` or `target[key]`. */
export interface Traversal extends Span {
  readonly kind: "traversal";
  readonly target: Expression;
  readonly key: Expression;
}

/** `target[*].a[0]`, with the keys that are applied to each element. */
export interface Splat extends Span {
  readonly kind: "splat";
  readonly target: Expression;
  readonly keys: readonly Expression[];
}

export interface Call extends Span {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Expression[];
  /** The last argument is followed by `...`. */
  readonly spreads: boolean;
}

export interface For extends Span {
  readonly kind: "for";
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expression;
  readonly key?: Expression;
  readonly value: Expression;
  readonly condition?: Expression;
  readonly result: "tuple" | "object" | "groups" | "text";
}

export interface Conditional extends Span {
  readonly kind: "conditional";
  readonly condition: Expression;
  readonly whenTrue: Expression;
  readonly whenFalse: Expression;
}

export interface Unary extends Span {
  readonly kind: "unary";
  readonly operator: string;
  readonly operand: Expression;
}

export interface Binary extends Span {
  readonly kind: "binary";
  readonly operator: string;
  readonly left: Expression;
  readonly right: Expression;
}

export interface Parentheses extends Span {
  readonly kind: "parentheses";
  readonly inner: Expression;
}

export interface Attribute extends Span {
  readonly name: string;
  readonly value: Expression;
}

export interface Block extends Span {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
}

/** A whole file, or a block from its opening brace to its closing one. */
export interface Body extends Span {
  readonly kind: "body";
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly blocks: readonly Block[];
}
