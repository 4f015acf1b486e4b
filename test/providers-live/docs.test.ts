import { SCENES, testScenes } from "../docs/harness.ts";
import { BPG } from "./support/providers.ts";

const judged = SCENES.filter(({ provider, endsEmpty }) => !provider && endsEmpty);

testScenes(SCENES.filter(({ provider }) => provider));
testScenes(judged.map((scene) => ({ ...scene, provider: BPG, isSecondRun: true })));
