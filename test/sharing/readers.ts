// Who reads an attribute of the guest itself.
import { block, guest, MAIN, output, trigger } from "./hcl.ts";
import { movedAttribute } from "./routes.ts";
import { addConsumer } from "./sharers.ts";

const nodeOf = ({ drawn }) => movedAttribute(drawn, "node");

export const READERS = {
  output: (site) => site.add(MAIN, output("node", nodeOf(site), site.drawn.isSensitive)),
  "VMID trigger": (site) => site.add(MAIN, trigger("on_vmid", movedAttribute(site.drawn, "vmid"))),
  "id trigger": (site) => site.add(MAIN, trigger("on_id", movedAttribute(site.drawn, "id"))),
  "node trigger": (site) => site.add(MAIN, trigger("on_node", nodeOf(site))),
  provisioner(site) {
    const provisioner = block('provisioner "local-exec"', `command = "echo \${${nodeOf(site)}}"`);
    site.add(MAIN, block('resource "terraform_data" "announce"', provisioner));
  },
  "guest beside it": (site) => site.add(MAIN, guest(site.drawn, "beside", nodeOf(site), "local.base + 6")),
  "remote state": (site) => addConsumer(site, "monitor", nodeOf(site), 701),
};
