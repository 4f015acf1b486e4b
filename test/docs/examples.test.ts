import { SCENES, testScenes } from "./harness.ts";

testScenes(SCENES.filter(({ provider }) => !provider));
