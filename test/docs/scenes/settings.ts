import { edit, example } from "../example.ts";

const setting = (values) => (site) => site.cluster.gui.set(101, values);

async function raiseMemory({ cluster }) {
  await cluster.gui.set(101, { memory: 4096 });
  await cluster.gui.restart(101);
}

export const scenes = {
  memory: { start: example(raiseMemory), endsEmpty: true },
  conflict: {
    start: example(async (site) => {
      edit(site, "2048", "1024");
      await raiseMemory(site);
    }),
    endsEmpty: true,
  },
  pending: { start: example(setting({ memory: 4096 })) },
  vlan: { start: example((site) => setting({ net0: `${site.cluster.guest(101).config.net0},tag=20` })(site)) },
};
