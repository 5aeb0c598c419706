# The map of this registry. A schema is known only if it is listed here.
format: 1
version: 1.0.0
envelope: handover.schema.json
fixtures: ../fixtures
coverage: {branches: true}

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

# One agent per journey, or per section. The dispatch note advises on this, and `returnkit audit` enforces it.
dispatch:
  state-dir: tests/e2e/docs
  ledger: {file: onboarding-status.json, field: runMode}
  markers: ["[group]", "[P3-batch]"]
  forbidden-modes: [grouped, single-agent-collapsed]
  work:
    pass:
      one-agent-per: journey
      schemas: [composer, reviewer-inloop, probe]
      number: [pass]
      state: {file: coverage-expansion-state.json, field: runMode}
    cycle:
      one-agent-per: section
      schemas: [section-agent]
      number: [cycle, handover.cycle]
      state: {file: .phase4-cycle-state.json, field: cycleStrictness}
      crowded: {roles: [inspector], at: 3}

# What `returnkit audit` checks because a schema cannot.
audit:
  counts:
    findings-emitted: finding-ids
  paths: [spill, journey-map.path]
  checklists:
    - {when: verdict, is: approve, every: checklist, must-be-true: satisfied}
