import type { ChangeSet, Intent, StateChange } from "../../changes/change-set.ts";
import { applyStateChanges } from "../../changes/state-edits.ts";
import { ChangeDraft } from "../../drift/change.ts";
import { Project } from "../../project/project.ts";
import { parseState } from "../../terraform/state.ts";
import type { StateDocument } from "../../terraform/state-document.ts";

export type Part = Pick<ChangeSet, "files" | "state" | "intents">;

/** One change made in parts, each planned on the configuration and the state that those before it leave. */
export class Stages {
  private readonly draft: ChangeDraft;
  private readonly state: StateChange[] = [];
  private readonly intents: Intent[] = [];

  /** @param document A copy of the project's state, which is edited along. */
  constructor(
    public project: Project,
    readonly document: StateDocument,
  ) {
    this.draft = new ChangeDraft(project);
  }

  async add({ files, state, intents }: Part): Promise<void> {
    if (files.length + state.length === 0) return;
    const revision = files.length > 0 ? await this.draft.files() : undefined;
    revision?.advance(files);
    applyStateChanges(this.document, state);
    this.state.push(...state);
    this.intents.push(...intents);
    const { options, files: before } = this.project;
    this.project = new Project(
      options,
      parseState(this.document.successor(), "state"),
      revision?.context.files ?? before,
    );
  }

  build(summary: string): ChangeSet {
    return { ...this.draft.build(summary), state: this.state, intents: this.intents };
  }
}
