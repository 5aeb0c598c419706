# The map of this registry. A schema is known only if it is listed here.
format: 1
version: 0.2.0
envelope: handover.schema.json
fixtures: ../fixtures

# A return's handover.role picks its schema, by the longest prefix.
schemas:
  example:
    file: example.schema.json
    prefixes: [example-]
  triage:
    file: triage.schema.json
    prefixes: [triage-]
    max-bytes: 400

# The schemas that each kind of subagent may return.
roles:
  researcher: [example]
  inspector: [triage]
  writer: []
excluded:
  draft.schema.json: not agreed yet
lint:
  ignore: [unchecked-format]
dispatch:
  state-dir: state
  ledger: {file: ledger.json, field: mode}
  markers: ["[group]"]
  forbidden-modes: [grouped]
  work:
    round:
      one-agent-per: ticket
      schemas: [triage]
      number: [round]
      state: {file: round.json, field: mode}
      crowded: {roles: [inspector], at: 3}
audit:
  counts: {count: ids}
  paths: [notes]
  checklists:
    - {when: verdict, is: approve, every: checks, must-be-true: met}
