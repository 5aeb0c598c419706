// Lays a registry's fixtures out for `ajv test`, as OUT/<schema>/valid/ and OUT/<schema>/invalid/.
// node expand_fixtures.cjs FIXTURES OUT
//
// ajv-cli knows nothing of files of cases, so each case becomes a JSON file.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const YAML = require("yaml");

const [fixtures, out] = process.argv.slice(2);
const readYaml = (name) => YAML.parse(fs.readFileSync(path.join(fixtures, name), "utf8"));

function destination(schema, verdict, name) {
  const folder = path.join(out, schema, verdict);
  fs.mkdirSync(folder, { recursive: true });
  return path.join(folder, name);
}

// The container and the key that a JSON pointer names. `root.document` is the document, so "/" has a container too.
function locate(root, pointer) {
  const steps = pointer === "/" ? [] : pointer.split("/").slice(1);
  const keys = ["document", ...steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))];
  const last = keys.pop();
  const container = keys.reduce((value, key) => value[key], root);
  return [container, Array.isArray(container) && last === "-" ? container.length : last];
}

function documentOf({ base, remove = [], set = {} }) {
  const root = { document: readYaml(base.endsWith(".yaml") ? base : `${base}.yaml`) };
  for (const pointer of [remove].flat()) {
    const [container, key] = locate(root, pointer);
    if (Array.isArray(container)) container.splice(Number(key), 1);
    else delete container[key];
  }
  for (const [pointer, value] of Object.entries(set)) {
    const [container, key] = locate(root, pointer);
    container[key] = value;
  }
  return root.document;
}

for (const name of fs.readdirSync(fixtures)) {
  const [, schema, kind] = /^(.+?)-(valid|invalid|cases)[-.]/.exec(name);
  if (kind !== "cases") {
    fs.copyFileSync(path.join(fixtures, name), destination(schema, kind, name));
    continue;
  }
  Object.values(readYaml(name) ?? {}).forEach((edit, index) => {
    const verdict = String(edit.expect) === "valid" ? "valid" : "invalid";
    fs.writeFileSync(destination(schema, verdict, `case-${index}.json`), JSON.stringify(documentOf(edit)));
  });
}
