import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { Journal } from "../../changes/journal.ts";
import { formatStored, parseStored } from "../../changes/stored.ts";
import { writeAtomically, writing } from "../../support/atomic-file.ts";
import { readText } from "../../support/files.ts";
import { type KeepRecord, RECORD_FORMAT } from "./record.ts";

/** This checkout's copies of the records, which tell where volumes are while their holder's node is down. */
export class KeepJournal {
  private readonly folder: string;

  constructor(directory: string) {
    this.folder = join(new Journal(directory).folder, "keeping");
  }

  records(): KeepRecord[] {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names
      .filter((name) => /^\w+\.json$/.test(name))
      .flatMap((name) => {
        const path = join(this.folder, name);
        const text = readText(path, 1);
        return text === undefined ? [] : parseStored(path, text, RECORD_FORMAT);
      });
  }

  write(record: KeepRecord): void {
    writing(this.folder, () => {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(join(this.folder, ".gitignore"), "*\n");
    });
    writeAtomically(this.pathOf(record), formatStored(RECORD_FORMAT, record), 0o600);
  }

  remove(record: KeepRecord): void {
    if (!fs.existsSync(this.folder)) return;
    writing(this.folder, () => {
      fs.rmSync(this.pathOf(record), { force: true });
      if (fs.readdirSync(this.folder).some((name) => name !== ".gitignore")) return;
      fs.rmSync(this.folder, { recursive: true });
      if (fs.readdirSync(dirname(this.folder)).length === 0) fs.rmdirSync(dirname(this.folder));
    });
  }

  /** Two runs for one guest each have their own, so that the loser cannot remove the winner's. */
  private pathOf({ lineage, address, run }: KeepRecord): string {
    const name = createHash("sha256").update([lineage, address, run.id].join("\n")).digest("hex").slice(0, 16);
    return join(this.folder, `${name}.json`);
  }
}
