# The map of this registry. A schema is known only if it is listed here.
format: 1
version: 1.0.0
envelope: handover.schema.json
fixtures: ../fixtures

schemas:
  composer:
    file: composer.schema.json
    prefixes: [composer-]
  reviewer-inloop:
    file: reviewer-inloop.schema.json
    prefixes: [reviewer-, composition-judge-]
  probe:
    file: probe.schema.json
    prefixes: [probe-]
  section-agent:
    file: section-agent.schema.json
    prefixes: [phase4-cycle-]
  phase4-prioritise-author:
    file: phase4-prioritise-author.schema.json
    prefixes: [phase4-prioritise-author]
  workflow-reviewer:
    file: workflow-reviewer.schema.json
    prefixes: [workflow-reviewer-]

# The schemas that each kind of subagent may return.
roles:
  author: [composer, probe, phase4-prioritise-author]
  inspector: [section-agent, probe]
  reviewer: [reviewer-inloop, workflow-reviewer]
  doc-writer: []
