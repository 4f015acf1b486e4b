import { expect } from "vitest";
import { testWith } from "../../support/binaries.ts";
import { compareWithTofu } from "../console.ts";

const SCALARS = `y n Yes NO on Off oN ~ null Null nULL 007 0o17 0x1F -0x1F 0b11 1_000 +1 -0.50 1. .5 1e3 1E-2 1.2.3 12:30
  10.0.0.1 100G 2024-01-02 2024-1-2 2024-02-30 2024-01-02T03:04:05.5+01:00 2024-01-02T03:04:05 '1' "no" <a> a#b a:b 日本`;

const YAML = [
  ...SCALARS.split(/\s+/).map((scalar) => `a: ${scalar}\n`),
  "guests:\n  - name: wiki # the wiki\n    host: alder\n  - { name: mail, host: 'birch' }\n",
  "a: 2024-01-02 3:04:05\nb:\nc: !!str 1\nd: !!int 2\n",
  "base: &base { host: alder, cores: 2 }\nwiki:\n  cores: 4\n  <<: *base\nmail:\n  <<: *base\n  host: birch\n",
  "a: &a { x: 1 }\nb: &b { x: 2, y: 3 }\nc:\n  <<: *a\n  <<: *b\n",
  "a: &x 1\nb: *x\nc: &x 2\nd: *x\n",
  "a: *nothing\n",
  "a: &a [*a]\n",
  "a: 1\na: 2\n",
  "on: 1\n010: 2\n1.50: 3\n__proto__: 4\n",
  "~: 1\n",
  "? [a]\n: 1\n",
  "a: |\n  one\n  two\n\nb: >-\n  one\n  two\nc: |-\n  123\nd: |+\n  x\n\n",
  'a: "one\n  two\\t\\u00e9"\nb: one\n  two\n',
  "---\na: 1\n...\n",
  "a: 1\n---\na: 2\n",
  "---\n",
  "# nothing\n",
  "a: !vault x\n",
  "a: { b, c: }\nd: [e: 1]\n",
];

const JSONS = [
  '{\n  "guests": [{ "name": "wiki", "host": "日本\\u00e9\\n", "cores": 2.0, "on": true, "x": null }]\n}\n',
  '{"a": 1, "a": 2}',
  '{"__proto__": {"": []}}',
  '{"a": 1,}',
  "// note\n{}",
  "[01]",
  "[1] 2",
  '"a\tb"',
  "",
];

const CSVS = [
  "name,host\nwiki,alder\n\nmail, birch \n",
  '"name",host\n"a,""b""","c\nd"\n,\n',
  'name\n""\n\n \nx\n',
  "name,host\n",
  "name,name\n1,2\n",
  "name,host\nwiki\n",
  'name\na"b\n',
  'name\n"a" \n',
  'name\n"a\n',
  "name;host\n#a;b\n",
  "",
];

/** The text as other editors would save it. */
function variantsOf(text) {
  return [text, text.replaceAll("\n", "\r\n"), `\ufeff${text}`, text.trimEnd(), `${text}\n\n`];
}

testWith("tofu").for([
  ["yaml", YAML],
  ["json", JSONS],
  ["csv", CSVS],
])("%s files are read as OpenTofu reads them", ([format, texts]) => {
  const files = Object.fromEntries(texts.flatMap(variantsOf).map((text, index) => [`${index}.${format}`, text]));
  const calls = Object.keys(files).map((name) => `${format}decode(file("${name}"))`);
  const { disagreements, unsupported } = compareWithTofu(calls, files);
  const withText = (line) => `${line} for ${JSON.stringify(files[/"(.*?)"/.exec(line)[1]])}`;
  expect([...disagreements, ...unsupported].map(withText)).toEqual([]);
});
