- id: returnkit-gate
  name: returnkit gate
  description: Check the whole registry, with its map, schemas and fixtures.
  language: python
  # Naming the registry keeps the built-in one from passing in its place. A --registry in args wins.
  entry: returnkit gate --registry schemas
  pass_filenames: false
  # A deleted schema or fixture can fail the gate, and pre-commit matches no pattern against deleted files.
  always_run: true

- id: returnkit-lint
  name: returnkit lint
  description: Check schema files against Ajv's strict rules and the house rules.
  language: python
  entry: returnkit lint
  files: \.schema\.(json|ya?ml)$
  # With --fix, two schemas may both edit a file that they share.
  require_serial: true

- id: returnkit-validate
  name: returnkit validate
  description: Check reports against their schemas.
  language: python
  entry: returnkit validate --quiet
  files: (^|/)reports/.*\.(md|markdown|txt|json|ya?ml)$
  require_serial: true
