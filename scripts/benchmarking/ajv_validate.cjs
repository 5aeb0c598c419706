// What a Node user would write in place of `returnkit validate`.
// node ajv_validate.cjs SCHEMA ENVELOPE FILE-OR-FOLDER
//
// It is CommonJS because that starts sooner than a module, and it prints once because that is faster.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");
const YAML = require("yaml");

const FENCE = /^```(json|ya?ml)[ \t]*\r?\n([\s\S]*?)^```/im;

const [schemaFile, envelopeFile, target] = process.argv.slice(2);
const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

const ajv = new Ajv({ allErrors: true, schemas: [readJson(envelopeFile)] });
addFormats(ajv);
const validate = ajv.compile(readJson(schemaFile));

function documentIn(file) {
  const text = fs.readFileSync(file, "utf8");
  if (file.endsWith(".yaml")) return YAML.parse(text);
  const fence = FENCE.exec(text);
  if (!fence) throw new Error("there is no json or yaml block");
  return fence[1].toLowerCase() === "json" ? JSON.parse(fence[2]) : YAML.parse(fence[2]);
}

function errorsIn(file) {
  try {
    if (validate(documentIn(file))) return [];
    return validate.errors.map((error) => `${error.instancePath || "/"} ${error.message}`);
  } catch (error) {
    return [error.message];
  }
}

const files = fs.statSync(target).isDirectory()
  ? fs.readdirSync(target).map((name) => path.join(target, name))
  : [target];
const lines = [];
for (const file of files) {
  const errors = errorsIn(file);
  if (errors.length === 0) lines.push(`${file}: valid`);
  else process.exitCode = 1;
  for (const error of errors) lines.push(`${file}: error: ${error}`);
}
console.log(lines.join("\n"));
