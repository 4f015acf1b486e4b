import type { Instance } from "../../../hcl/configuration/instance.ts";
import { quote } from "../../../hcl/edit/render.ts";
import { addToBody, replace } from "../../../hcl/edit/structure.ts";
import type { SpanEdit } from "../../../hcl/source.ts";
import { scsiController, scsiDisksWithIothread } from "../../../providers/pitfalls.ts";
import { cure, editing } from "../../../support/cure.ts";
import { problem } from "../../../support/diagnostic.ts";
import { type LintRule, placeOf } from "../subject.ts";

/** The name that PVE gives the controller, which both providers pass on as it is. */
const NEEDED = "virtio-scsi-single";

/** An expression may serve other guests or deployments, so only a literal is replaced. */
function settingController({ body }: Instance, argument: string): SpanEdit[] {
  const written = body.attributes.get(argument)?.value;
  if (!written) return addToBody(body, [`${argument} = ${quote(NEEDED)}`]);
  return written.kind === "literal" ? [replace(written, quote(NEEDED))] : [];
}

export const iothreadController: LintRule = ({ guests }) =>
  guests.flatMap(({ instance, attributes, provider, version }) => {
    const controller = scsiController(instance.resourceType, attributes);
    const [disk] = scsiDisksWithIothread(instance.resourceType, attributes);
    if (!disk || !controller || controller.model === NEEDED) return [];
    const consequence = provider.traits(version).failsOnWarnings
      ? 'this version of the provider takes the warning for a failed start: the apply ends in "VM already running", or hangs'
      : "the disk gets no thread of its own";
    return problem(
      "iothread-controller",
      instance.address,
      `PVE ignores iothread on the controller ${controller.model} and warns at each start, so ${consequence}`,
      [
        cure`Set ${controller.argument} = "${NEEDED}", if the guest has a driver for it.${editing(settingController(instance, controller.argument))}`,
        "Or turn iothread off.",
      ],
      placeOf(instance, [...disk.path, "iothread"]),
    );
  });
