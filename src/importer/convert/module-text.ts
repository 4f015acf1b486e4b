// Converts the text of one module: its resources and provider blocks, and all that refers to them.
import { formatted } from "../../hcl/block.ts";
import { indent, quote } from "../../hcl/edit/render.ts";
import type { Splice } from "../../hcl/edit/splice.ts";
import { indentationAt } from "../../hcl/edit/structure.ts";
import { type Span, textOf } from "../../hcl/source.ts";
import type { Attribute, Block, Body, Expression } from "../../hcl/syntax/ast.ts";
import { operandsOf } from "../../hcl/syntax/walk.ts";
import { Draft, type Given, type Origin } from "../../providers/conversion/blocks.ts";
import type {
  BlockContext,
  Conversion,
  Reading,
  TemplateLookup,
  TypeConversion,
  Versions,
} from "../../providers/conversion/schema.ts";
import { inline, operand } from "../../providers/conversion/terms.ts";
import type { Settings } from "../../providers/settings.ts";
import { remember, unique } from "../../support/collections.ts";
import { escapeRegExp } from "../../support/text.ts";
import { type Companion, ownKeyOf, repeated } from "./companions.ts";
import type { Findings } from "./findings.ts";
import { allOrigins, iteratorOf, leftovers, META, readGiven } from "./given.ts";
import { itemsOf, Layout, originsIn, outdented, ownComments } from "./layout.ts";
import { lifecycleEdits, newLifecycle, withinDraft } from "./lifecycle.ts";
import { Links } from "./links.ts";
import type { ModuleText } from "./modules.ts";
import { placeOf } from "./outcomes.ts";
import { type Names, References, textWith } from "./references.ts";

export interface TextRequest {
  readonly conversion: Conversion;
  readonly versions: Versions;
  readonly findings: Findings;
  readonly variableFiles: readonly Body[];
  /** The configs of the guests of a block. */
  liveOf(block: Block): readonly Settings[];
  onBlock(): void;
}

export interface Lookup extends TemplateLookup {
  /** `data.TYPE.NAME`. */
  readonly address: string;
}

/** These take addresses, in which only the type changes. */
const ADDRESSES = /^(depends_on|replace_triggered_by|from|to)$/;

export class ModuleConverter {
  /** By kind and provider. */
  readonly lookups = new Map<string, Lookup>();
  /** The names of the resources that were added, as `TYPE.NAME`. */
  readonly companions = new Set<string>();
  readonly links = new Links();
  private readonly references: References;
  private readonly givens = new Map<Body, Given | null>();

  /** @param localNames Those under which the module knows the old provider. */
  constructor(
    private readonly module: ModuleText,
    private readonly localNames: ReadonlySet<string>,
    private readonly request: TextRequest,
  ) {
    const { findings, conversion } = request;
    this.references = new References(module, {
      newTypeOf: (type) => conversion.types.get(type)?.type,
      read: (...args) => this.read(...args),
      refuseAttribute: (attribute, at) => this.refuseAttribute(attribute, at),
      refuseWhole: ({ labels }, at) =>
        findings.refuse(
          at,
          `${labels.join(".")} is used whole, and its attributes have other names in ${conversion.to.name}`,
          "Name the attributes that are needed, as in { name = ….name }, and convert again.",
        ),
      refuseBlocks: (at) =>
        findings.refuse(
          at,
          `a nested block is used whole, and ${conversion.to.name} does not have all of its attributes`,
          "Name the attributes that are needed, as in [for disk in ….disk : { size = disk.size }], and convert again.",
        ),
    });
  }

  editsOf(body: Body): Splice[] {
    return body.blocks.flatMap((block) => {
      const [type = ""] = block.labels;
      const own = block.type === "resource" ? this.request.conversion.types.get(type) : undefined;
      if (own || (block.type === "provider" && this.localNames.has(type)))
        return { ...block, text: this.converted(block, own) };
      if (block.type === "locals")
        return [...block.body.attributes.keys()].flatMap((name) => this.localEdits(block, name));
      return /^(terraform|variable)$/.test(block.type) ? [] : this.referenceEdits(block.body, new Map());
    });
  }

  private localEdits({ body }: Block, name: string): readonly Splice[] {
    const attribute = body.attributes.get(name) as Attribute;
    if (attribute !== this.module.definition.locals.get(name)) return this.references.value(attribute.value, new Map());
    const { edits, nested } = this.references.local(name);
    return nested ? this.references.value(attribute.value, new Map()) : edits;
  }

  private addressEdits(expression: Expression): Splice[] {
    const type = expression.kind === "name" && this.request.conversion.types.get(expression.name)?.type;
    if (type) return [{ ...expression, text: type }];
    const moved =
      expression.kind === "traversal" &&
      this.request.conversion.types.get(textOf(expression).slice(textOf(expression.target).length + 1));
    if (moved) return [{ start: expression.target.end, end: expression.end, text: `.${moved.type}` }];
    return operandsOf(expression).flatMap((each) => this.addressEdits(each));
  }

  private attributeEdits({ name, value }: Attribute, names: Names): readonly Splice[] {
    if (name === "ignore_changes") return [];
    if (name === "for_each") return this.references.rewrite(value, names).edits;
    const isAddress = ADDRESSES.test(name) && /^[\w\s.,"[\]-]*$/.test(textOf(value).replace(/(#|\/\/).*/g, ""));
    if (!isAddress && name !== "depends_on") {
      // A converted reference that is the whole value needs no parentheses.
      const isWhole = ({ start, end }: Splice): boolean => start === value.start && end === value.end;
      return this.references
        .value(value, names)
        .map((edit) => (isWhole(edit) ? { ...edit, text: edit.text.replace(/^\((.*)\)$/, "$1") } : edit));
    }
    // A trigger may name an attribute, which must then be converted too.
    const items = name === "replace_triggered_by" ? operandsOf(value) : [];
    if (items.length === 0) return this.addressEdits(value);
    return items.flatMap((item) => {
      const { edits } = this.references.rewrite(item, names);
      if (/[("$]/.test(textWith(item, edits).replace(/\[".*?"\]/g, "")))
        this.request.findings.refuse(
          item,
          "this attribute has become an expression, which replace_triggered_by does not take",
          "Name the resource itself, and convert again.",
        );
      return edits;
    });
  }

  private namesIn(body: Body, outer: Names, iterator = "each"): Names {
    const collection = body.attributes.get("for_each")?.value;
    return collection ? this.references.iterating(iterator, this.references.rewrite(collection, outer), outer) : outer;
  }

  private referenceEdits(body: Body, outer: Names, iterator?: string): Splice[] {
    const names = this.namesIn(body, outer, iterator);
    return [
      ...[...body.attributes.values()].flatMap((attribute) =>
        this.attributeEdits(attribute, attribute.name === "for_each" ? outer : names),
      ),
      ...body.blocks.flatMap((block) =>
        this.referenceEdits(block.body, names, block.type === "dynamic" ? iteratorOf(block) : undefined),
      ),
    ];
  }

  /** Null while it is being read, for a block that refers to itself. */
  private givenOf(block: Block): Given | null {
    return remember(this.givens, block.body, () => {
      this.givens.set(block.body, null);
      const { references, module, request } = this;
      const reader = {
        references,
        variableFiles: request.variableFiles,
        place: placeOf(module, block.body),
        names: this.namesIn(block.body, new Map()),
      };
      return readGiven(
        block.labels[0] ?? "",
        block.body,
        { span: block, above: [], followsBlankLine: false, ...ownComments(block.body) },
        reader,
        true,
      );
    });
  }

  private refuseAttribute(attribute: string, at: Span): undefined {
    this.request.findings.refuse(
      at,
      `${this.request.conversion.to.name} has nothing that gives ${attribute}`,
      "Refer to the variable or local that it comes from, or remove the reference, and convert again.",
    );
  }

  private read(block: Block, attribute: string, resource: string, at: Span): Reading | undefined {
    const { conversion, versions } = this.request;
    const given = this.givenOf(block);
    const reading = given && conversion.types.get(given.type)?.read(attribute, resource, given, versions);
    if (given && reading?.onlyLinked) {
      const type = conversion.types.get(given.type)?.type;
      const address = `${type}.${block.labels[1]}`;
      const part = (suffix: string): string =>
        `${type}.${this.partName(block, suffix)}${resource.slice(address.length)}`;
      const isDirect = resource === address || resource.startsWith(`${address}[`);
      this.links.add({ at, reading, target: isDirect ? { given, resource, part } : undefined });
    }
    const written = given?.args.get(attribute)?.term;
    if (reading || !written || /\b(each|count)\./.test(written.text))
      return reading || this.refuseAttribute(attribute, at);
    // An argument with no counterpart is still what the block said.
    return { text: operand(written) };
  }

  private freeName(prefix: string, wanted: string): string {
    const { blocks, locals } = this.module.definition;
    let name = wanted;
    for (let number = 2; blocks.has(`${prefix}.${name}`) || (prefix.startsWith("data.") && locals.has(name)); number++)
      name = `${wanted}_${number}`;
    return name;
  }

  private partName({ labels: [type = "", name] }: Block, suffix: string): string {
    return this.freeName(type, `${name}_${suffix}`);
  }

  private converted(block: Block, own: TypeConversion | undefined): string {
    const { conversion, versions, findings } = this.request;
    const given = this.givenOf(block) as Given;
    const [first] = itemsOf(block.body);
    const unit =
      (first && indentationAt(block.file, first.start).slice(indentationAt(block.file, block.start).length)) || "  ";
    const [draft, layout, name] = [new Draft("", [given.origin]), new Layout(unit), block.labels[1] ?? ""];
    const names = new Map([...this.namesIn(block.body, new Map()), ["self", { block, depth: 0 }]]);
    const origins = [...originsIn(block.body)].filter(([item]) => META.test("body" in item ? item.type : item.name));
    for (const [item, origin] of origins)
      if (!("body" in item))
        draft.set(item.name, outdented(textWith(item.value, this.attributeEdits(item, names)), item), origin);
    const meta = (wanted: RegExp): Map<string, string> =>
      new Map([...draft.args].flatMap(([key, { text }]) => (wanted.test(key) ? [[key, text] as const] : [])));

    const [additions, companions, lookups] = [new Map<string, string[]>(), [] as Companion[], [] as string[]];
    const add = (list: string, item: string): void =>
      void additions.set(list, unique([...(additions.get(list) ?? []), item]));
    const companion = (type: string, origins: readonly Origin[], condition?: string): Companion => {
      const shares = type === "terraform_data" ? /^(count|for_each)$/ : /^(count|for_each|provider)$/;
      companions.push({ type, name: this.freeName(type, name), origins, condition, shares, draft: new Draft("") });
      return companions.at(-1) as Companion;
    };
    const context: BlockContext = {
      versions,
      live: this.request.liveOf(block),
      self: `${own?.type}.${name}${ownKeyOf(block)}`,
      refuse: (...args) => findings.refuse(...args),
      warn: (...args) => findings.warn(...args),
      ignore: (path) => add("ignore_changes", path),
      companion: (...args) => companion(...args).draft,
      part: (suffix) => {
        const [part, shares] = [new Draft(""), /^(count|for_each|provider|depends_on)$/];
        companions.push({
          type: own?.type ?? "",
          name: this.partName(block, suffix),
          origins: [],
          condition: undefined,
          shares,
          draft: part,
        });
        return part;
      },
      linked: (argument) => this.links.take(argument),
      template: (kind, term) => {
        // Another resource of this module is not on the cluster yet when the templates are listed.
        const [, sibling] = new RegExp(`^(${escapeRegExp(own?.type ?? "")}\\..*)\\.name$`).exec(term.text) ?? [];
        return (
          sibling ??
          `local.${this.lookup(kind, meta(/^provider$/).get("provider"), lookups, unit).name}[${inline(term)}][0]`
        );
      },
      replaceOn: (term, origin) => {
        const trigger = companion("terraform_data", [origin]);
        trigger.draft.set("input", term.text);
        add("replace_triggered_by", `terraform_data.${trigger.name}${ownKeyOf(block)}`);
      },
    };
    if (own) own.convert(given, draft, context);
    else conversion.providerBlock(given, draft, context);
    for (const { name: left, origin, isUnused } of leftovers(given)) {
      if (isUnused)
        findings.warn(origin.span, `${left} is left out: tfpx cannot convert it, and nothing here gives it a value`);
      else
        findings.refuse(
          origin.span,
          `tfpx cannot convert ${left}`,
          `Take it out without applying, convert, and then write what ${conversion.to.name} has for it.`,
        );
    }

    const translate = (path: readonly (string | number)[], item: Expression): readonly string[] => {
      const paths = own?.ignored(path, versions);
      if (!paths)
        findings.refuse(
          item,
          `tfpx cannot convert ${textOf(item)} in ignore_changes`,
          "Take it out without applying, and convert again.",
        );
      return (paths ?? []).map((each) => withinDraft(each, draft));
    };
    const kept = origins.flatMap(([item, origin]): [Origin, string][] => {
      if (!("body" in item)) return [];
      const edits = [
        ...this.referenceEdits(item.body, names),
        ...(item.type === "lifecycle" ? lifecycleEdits(item, translate, additions) : []),
      ];
      return [[origin, outdented(textWith(item, edits), item)]];
    });
    if (additions.size > 0 && !block.body.blocks.some(({ type }) => type === "lifecycle"))
      kept.push([{ span: block, above: [], followsBlankLine: true }, newLifecycle(additions, unit)]);
    const after = companions.flatMap((each) => {
      this.companions.add(`${each.type}.${each.name}`);
      const repetition = meta(each.shares);
      return ["", ...layout.block(`resource ${quote(each.type)} ${quote(each.name)}`, repeated(each, repetition))];
    });
    const header = own ? `resource ${quote(own.type)} ${quote(name)}` : `provider ${quote(block.labels[0] ?? "")}`;
    if (own) this.request.onBlock();
    return formatted([...layout.block(header, draft, allOrigins(given), kept), ...after, ...lookups]).trimEnd();
  }

  /** Adds the data source to `lines` the first time that the module needs it. */
  private lookup(kind: "qemu" | "lxc", provider: string | undefined, lines: string[], unit: string): Lookup {
    return remember(this.lookups, `${kind} ${provider}`, () => {
      const lookup = this.request.conversion.lookupFor(kind);
      const name = this.freeName(
        `data.${lookup.type}`,
        [lookup.name, ...(provider?.match(/[\w-]+/g)?.slice(1) ?? [])].join("_"),
      );
      const address = `data.${lookup.type}.${name}`;
      const body = [
        ...(provider ? [`provider = ${provider}`, ""] : []),
        ...lookup.body.map((line) => line.replace(/^ {2}/, unit)),
      ];
      lines.push("", "# Finds the templates by name, since a clone block takes a VMID.");
      lines.push(`data ${quote(lookup.type)} ${quote(name)} {`, ...indent(body, unit), "}", "");
      lines.push("locals {", `${unit}${name} = ${lookup.byName(address)}`, "}");
      return { ...lookup, name, address };
    });
  }
}
