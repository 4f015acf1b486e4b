import { SCENES, testScenes } from "../docs/harness.ts";

testScenes(SCENES.filter(({ provider }) => provider));
