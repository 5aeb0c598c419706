// Usage: node compile.cjs MODE < schemas.json
// Reads a JSON list of schemas. Prints a list of Ajv's error messages, with null for a schema that compiles.
"use strict";

const fs = require("node:fs");
const Ajv = require("ajv");
const Ajv2020 = require("ajv/dist/2020");
const addFormats = require("ajv-formats");

const MODES = {
  // What `lint --rules ajv` predicts.
  strict: () => addFormats(new Ajv2020({ strict: true, allowUnionTypes: true, logger: false })),
  // How Claude Code compiles the schema of --json-schema.
  "claude-code": () => new Ajv({ validateFormats: false, logger: false }),
};

function errorIn(schema) {
  // Ajv remembers every $id that it has seen, so each schema gets a new instance.
  const ajv = MODES[process.argv[2]]();
  try {
    ajv.compile(schema);
    return null;
  } catch (error) {
    return error.message;
  }
}

console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(errorIn)));
