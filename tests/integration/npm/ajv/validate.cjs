// Usage: node validate.cjs SCHEMA_FILE DOCUMENT...
// Loads every schema in the folder of SCHEMA_FILE. Prints a JSON list that says whether each document is valid.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const Ajv2020 = require("ajv/dist/2020");
const addFormats = require("ajv-formats");
const yaml = require("yaml");

const [schemaFile, ...documents] = process.argv.slice(2);
const folder = path.dirname(schemaFile);
const ajv = addFormats(new Ajv2020({ strict: true }));
for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".schema.json"))) {
  ajv.addSchema(JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")));
}

const accepts = (file) => ajv.validate(path.basename(schemaFile), yaml.parse(fs.readFileSync(file, "utf8")));
console.log(JSON.stringify(documents.map(accepts)));
