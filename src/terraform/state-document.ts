import { randomUUID } from "node:crypto";
import { remember } from "../support/collections.ts";
import { formatAddress, formatModule, type InstanceAddress } from "./address.ts";
import { JsonText } from "./json-text.ts";
import { headerSchema, type JsonObject, notAState } from "./state.ts";

const NO_STATE = { version: 4, serial: 0, lineage: "", outputs: {}, resources: [] };

function field(node: JsonText, name: string): unknown {
  return node.get(name)?.parse();
}

function addressOf(resource: JsonText): string {
  const [module, type, name] = ["module", "type", "name"].map((part) => String(field(resource, part) ?? ""));
  const mode = field(resource, "mode") === "data" ? "data" : "managed";
  return formatAddress({ module: module ?? "", mode, type: type ?? "", name: name ?? "", key: undefined });
}

function resourceAddress(address: InstanceAddress): string {
  return formatAddress({ ...address, key: undefined });
}

function listAt(node: JsonText, key: string): JsonText {
  const list = node.get(key);
  return list?.kind === "array" ? list : node.set(key, []);
}

/** A state as text, for editing. Instances are reached by address; deposed objects cannot be reached. */
export class StateDocument {
  /** Undefined when there is no state yet. */
  readonly lineage: string | undefined;
  readonly serial: number;
  private readonly root: JsonText;
  private resources: Map<string, JsonText> | undefined;
  private readonly instances = new Map<JsonText, Map<unknown, JsonText>>();

  /** @param original The text as it was pulled. Edits leave it alone. */
  constructor(
    readonly original: string,
    name: string,
  ) {
    this.root = JsonText.of(original.trim() === "" ? `${JSON.stringify(NO_STATE, null, 2)}\n` : original);
    try {
      const [version, serial, lineage] = ["version", "serial", "lineage"].map((key) => field(this.root, key));
      const header = headerSchema.parse({ version, serial, lineage });
      this.serial = header.serial;
      this.lineage = header.lineage || (this.root.get("resources")?.get(0) ? "" : undefined);
    } catch {
      throw notAState(name, "it is not valid JSON with a version, a serial and a lineage");
    }
  }

  /** The entry of `instances`. */
  instance(address: InstanceAddress): JsonText | undefined {
    const resource = this.resource(address);
    return resource && this.instancesOf(resource).get(address.key);
  }

  /** The provider of the resource that the instance belongs to, if state has that resource. */
  providerOf(address: InstanceAddress): unknown {
    return this.resource(address)?.get("provider")?.parse();
  }

  addInstance(address: InstanceAddress, provider: string, instance: JsonObject): void {
    const resource = this.resource(address) ?? this.addResource(address, provider);
    const [byKey, list] = [this.instancesOf(resource), listAt(resource, "instances")];
    byKey.set(address.key, list.insert(list.children.length, { index_key: address.key, ...instance }));
  }

  removeInstance(address: InstanceAddress): void {
    const [resource, instance] = [this.resource(address), this.instance(address)];
    if (!resource || !instance) return;
    const [list, all] = [listAt(resource, "instances"), listAt(this.root, "resources")];
    list.remove(list.children.indexOf(instance));
    this.instancesOf(resource).delete(address.key);
    if (list.get(0)) return;
    all.remove(all.children.indexOf(resource));
    this.resources?.delete(resourceAddress(address));
  }

  /** Leaves out `check_results`, whose order can differ between two pulls of one state. */
  sameAs(other: StateDocument): boolean {
    if (this.lineage === undefined) return other.lineage === undefined;
    const sameText = (key: string): boolean => String(this.root.get(key)) === String(other.root.get(key));
    return ["lineage", "serial", "outputs", "resources"].every(sameText);
  }

  /** The edited state. Its serial is exactly one higher: with more, a backend would overlook another writer. */
  successor(): string {
    this.root.set("serial", this.serial + 1);
    if (this.lineage === undefined) this.root.set("lineage", randomUUID());
    return this.root.toString();
  }

  private resource(address: InstanceAddress): JsonText | undefined {
    this.resources ??= new Map(this.root.get("resources")?.children.map((each) => [addressOf(each), each]));
    return this.resources.get(resourceAddress(address));
  }

  private instancesOf(resource: JsonText): Map<unknown, JsonText> {
    return remember(this.instances, resource, () => {
      const current = resource.get("instances")?.children.filter((each) => !field(each, "deposed"));
      return new Map(current?.map((each) => [field(each, "index_key"), each]));
    });
  }

  private addResource(address: InstanceAddress, provider: string): JsonText {
    const { mode, type, name } = address;
    const all = listAt(this.root, "resources");
    const module = formatModule(address.module) || undefined;
    const resource = all.insert(all.children.length, { module, mode, type, name, provider, instances: [] });
    this.resources?.set(resourceAddress(address), resource);
    return resource;
  }
}
