import { habitsOf } from "../../../providers/gating.ts";
import { scsiController, scsiDisksWithIothread } from "../../../providers/pitfalls.ts";
import { placeOf, type Rule } from "../subject.ts";

/** The name that PVE gives the controller, which both providers pass on as it is. */
const NEEDED = "virtio-scsi-single";

export const iothreadController: Rule = {
  id: "iothread-controller",
  check: ({ guests }) =>
    guests.flatMap(({ instance, typeName, attributes, provider, version }) => {
      const controller = scsiController(typeName, attributes);
      const [disk] = scsiDisksWithIothread(typeName, attributes);
      if (!disk || !controller || controller.model === NEEDED) return [];
      const consequence = habitsOf(provider, version).failsOnWarnings
        ? 'this version of the provider takes the warning for a failed start: the apply ends in "VM already running", or hangs'
        : "the disk gets no thread of its own";
      return {
        address: instance.address,
        at: placeOf(instance, [...disk.path, "iothread"]),
        message: `PVE ignores iothread on the controller ${controller.model} and warns at each start, so ${consequence}`,
        nextStep: `Set ${controller.argument} = "${NEEDED}", or turn iothread off.`,
      };
    }),
};
