import { UserError } from "../support/errors.ts";
import { parseState, type State } from "./state.ts";
import { StateDocument } from "./state-document.ts";

/** Which state a store holds. A file's path is absolute, with links resolved. */
export type StateLocation = { readonly workspace: string } | { readonly file: string };

export interface StateBackend {
  readonly location: StateLocation;
  /** For messages. */
  readonly name: string;
  /** Whether the state is stored encrypted, so that no plain copy of it may be kept. */
  isEncrypted(): boolean;
  /** Empty when there is no state yet. */
  pull(): Promise<string>;
  /** `onStart` is told of a child process that could outlive tfpx, before that process can write. */
  push(text: string, onStart: (pid: number) => void): Promise<void>;
  /** Throws if another run holds the state's lock now. */
  assertUnlocked(): Promise<void>;
}

/** One state. It is pulled once, so that a write is checked against the very state that the run decided on. */
export class StateStore {
  private pulled: Promise<string> | undefined;
  /** A pull waits for one that was forgotten, because Terragrunt may run `init` for each. */
  private lastPull: Promise<unknown> | undefined;

  constructor(public backend: StateBackend) {}

  /** Starts the pull, so that the binary works while tfpx loads. A failure is left for `read` to report. */
  pullEarly(): this {
    this.text();
    return this;
  }

  /** Adds what the configuration says about encryption. `isDeclared` is called only when state is written. */
  encryptedIf(isDeclared: () => boolean): this {
    const { backend } = this;
    // A file is read as it is, and refused if it is encrypted.
    if ("workspace" in backend.location)
      this.backend = { ...backend, isEncrypted: () => isDeclared() || backend.isEncrypted() };
    return this;
  }

  /** Undefined when there is no state yet. The result is not kept, so hold on to it. */
  async read(): Promise<State | undefined> {
    return parseState(await this.text(), this.backend.name);
  }

  /** A copy to edit, of the state that `read` gives. */
  async document(): Promise<StateDocument> {
    return new StateDocument(await this.text(), this.backend.name);
  }

  /** Makes the next `read` or `document` pull again. */
  forget(): void {
    this.pulled = undefined;
  }

  /** A backend compares only serials, and so accepts a push over a state that was destroyed or restored meanwhile. */
  async assertUnchanged(): Promise<void> {
    const [before, now] = [await this.text(), await this.backend.pull()];
    if (before === now || (await this.document()).sameAs(new StateDocument(now, this.backend.name))) return;
    this.forget();
    throw new UserError(
      `${this.backend.name}: written by another run since tfpx read it`,
      "Nothing was changed. Wait for that run to end, then run tfpx again.",
    );
  }

  async push(text: string, onStart: (pid: number) => void): Promise<void> {
    this.forget();
    await this.backend.push(text, onStart);
  }

  /** Whether the state is this very text, but for its serial and its last line end. If not, it may still hold the same values. */
  async is(text: string): Promise<boolean> {
    const [now, wanted] = [await this.text(), text].map((each) => each.replace(/"serial": ?\d+/, "").trimEnd());
    return now === wanted;
  }

  private text(): Promise<string> {
    if (this.pulled) return this.pulled;
    const pulled = this.lastPull?.then(() => this.backend.pull()) ?? this.backend.pull();
    this.lastPull = pulled.catch(() => this.pulled === pulled && this.forget()).then(() => {});
    this.pulled = pulled;
    return pulled;
  }
}
