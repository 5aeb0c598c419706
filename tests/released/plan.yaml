# What record.py does with a released program. Changes here reach only the releases recorded afterwards.
#
# A step is a command line, a list of steps, or a mapping with one of:
#   run: a command line, with its `stdin` or hook `event`. Its exit code is kept, and its output under
#        `--format json`, `keep: json` or `keep: text`. `free` names more keys whose text may change.
#   write: files and their text.  edit: a file, a text in it, and its replacement.  shell: a shell command.

# These steps make the project, in an empty folder.
project:
  - init
  - add triage --role inspector --status confirmed,dismissed
  - edit:
      - schemas/triage.schema.json
      - |2
          "required": ["handover"],
          "properties": {
      - |2
          "required": ["handover"],
          "additionalProperties": false,
          "if": {
            "type": "object", "required": ["verdict"], "properties": {"verdict": {"const": "approve"}}
          },
          "then": {"type": "object", "required": ["checks"], "properties": {"checks": {"type": "array"}}},
          "properties": {
            "round": {"type": "integer", "minimum": 1, "maximum": 5},
            "count": {"type": "integer"},
            "ids": {"type": "array", "uniqueItems": true, "items": {"type": "string", "pattern": "^F-[0-9]+$"}},
            "notes": {"type": "string"},
            "due": {"type": ["string", "null"], "format": "date"},
            "verdict": {"type": "string", "enum": ["approve", "reject"]},
            "checks": {
              "type": "array",
              "items": {"type": "object", "required": ["met"], "properties": {"met": {"type": "boolean"}}}
            },
            "fix": {
              "oneOf": [
                {"type": "object", "required": ["kind", "file"],
                 "properties": {"kind": {"const": "patch"}, "file": {"type": "string"}}},
                {"type": "object", "required": ["kind"], "properties": {"kind": {"const": "none"}}}
              ]
            },
  - edit: [schemas/registry.yaml, "[triage-]\n", "[triage-]\n    max-bytes: 400\n"]
  - edit:
      - schemas/registry.yaml
      - "  inspector: [triage]\n"
      - |2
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
  - write:
      schemas/draft.schema.json: "{\"type\": \"object\"}\n"
  - coverage --write
  - publish site
  - edit: [schemas/example.schema.json, '"unanswered"]', '"unanswered", "deferred"]']
  - edit: [schemas/registry.yaml, "version: 0.2.0", "version: 0.3.0"]
  - coverage --write
  - publish site
  - write:
      state/ledger.json: "{\"mode\": \"standard\"}\n"
      state/deep/round.json: "{\"mode\": \"depth\"}\n"
      broken/unparsable.yaml: "format: [1\n"
      broken/unknown-key.yaml: "format: 1\nversion: 1.0.0\nschemas: {}\ncolour: red\n"
      broken/type.schema.json: "{\"type\": \"text\"}\n"
      reports/valid.md: |
        Here is the result.

        ```yaml
        handover: {role: triage-cart, status: confirmed, next-action: Fix it., dispatch-mode: single}
        round: 1
        count: 1
        ids: [F-1]
        ```
      reports/invalid.md: &invalid |
        ```yaml
        handover: {role: triage-café, status: done}
        round: 9
        ids: [F-1, F-1, x]
        due: soon
        verdict: approve
        fix: {kind: patch}
        colour: red
        ```
      reports/contract.yaml: |
        handover:
          {role: triage-cart, status: confirmed, next-action: Go on., dispatch-mode: grouped, parallel-wave-size: 1}
        round: 2
        count: 2
        ids: [F-1]
        notes: absent.md
        verdict: approve
        checks: [{met: false}]
      reports/unmatched.json: "{\"handover\": {\"role\": \"other\"}}\n"
      reports/syntax.yaml: "summary: one: two\n"
      reports/duplicate.json: "{\"a\": 1,\n \"a\": 2}\n"
      reports/truncated.md: "```json\n{\"a\": [1,\n"
      reports/prose.txt: "I ran out of time.\n"
      reports/several.yaml: "a: 1\n---\nb: 2\n"
      reports/nan.yaml: "a: .nan\n"
      reports/warnings.yaml: |
        handover: {role: example-1, status: answered, next-action: Go on.}
        summary: see bug #42
        size: 9007199254740993
  - hook install --registry schemas --log reviews.jsonl --correct-once
  - hook install --local
  - &failed-return
    - run: &hook hook --registry schemas --log reviews.jsonl --correct-once
      keep: json
      event: &launch
        hook_event_name: PostToolUse
        tool_name: Agent
        tool_use_id: t1
        tool_input: {description: triage-cart, subagent_type: inspector, prompt: Return triage.schema.json.}
        tool_response: {status: async_launched, agentId: a1}
    - &stop
      run: *hook
      keep: json
      event: {hook_event_name: SubagentStop, agent_id: a1, agent_type: inspector, last_assistant_message: *invalid}
    - *stop
    - run: *hook
      keep: json
      event: {hook_event_name: UserPromptSubmit, prompt: <task-notification><task-id>a1</task-id>}
  - &valid-return
    - run: *hook
      keep: json
      event:
        <<: *launch
        tool_use_id: t2
        tool_input:
          description: triage-till
          subagent_type: inspector
          prompt: "Return triage.schema.json.\nReport: reports/valid.md"
        tool_response: {status: async_launched, agentId: a2}
    - run: *hook
      keep: json
      event: {hook_event_name: SubagentStop, agent_id: a2, agent_type: inspector, last_assistant_message: Done.}

# Each of these starts in a fresh copy of the project.
calls:
  the program: [--version, --help, frobnicate, validate]

  validate passes:
    - validate reports/valid.md reports/warnings.yaml --format json
    - validate reports/valid.md --quiet --jobs 1 --format text
    - validate reports/valid.md --format github
    - validate reports/valid.md --format junit
    - validate reports/valid.md --schema schemas/triage.schema.json --format json
    - validate reports/valid.md --registry site/0.2.0 --format json
    - {run: validate - --schema example --format json, stdin: "{\"handover\": {\"role\": \"x\", \"status\": \"deferred\", \"next-action\": \"x\"}, \"summary\": \"\"}"}
  validate fails:
    - validate reports absent.md --format json
    - validate reports/invalid.md
    - validate reports/invalid.md --format github
    - validate reports/invalid.md --format junit
    - validate reports/invalid.md --no-formats --format json
    - validate reports/invalid.md --max-problems 2 --format json
    - validate reports/valid.md --max-size 20 --format json
    - edit: [schemas/registry.yaml, "max-bytes: 400", "max-bytes: 40"]
    - validate reports/valid.md --format json
  validate is unusable:
    - validate reports/valid.md --schema absent --format json
    - validate reports/valid.md --schema broken/type.schema.json --format json
    - validate reports/valid.md --registry broken/unknown-key.yaml --format json
    - validate reports/valid.md --max-size lots
  validate with the built-in registry:
    - shell: rm -r schemas
    - {run: validate - --format json, free: [digest], stdin: "handover: {role: probe-cart, status: clean, next-action: Go on.}"}
    - {run: validate - --format json, free: [digest], stdin: "handover: {role: probe-cart, status: blocked, next-action: Go on.}"}
    - {run: list --format json, free: [digest, path]}

  extract:
    - {run: extract reports/valid.md --max-size 1MiB, keep: json}
    - {run: extract -, keep: json, stdin: "a: no\nb: 010\nc: 2031-04-09\nd: [1.5, ~, true]\n"}
    - {run: extract reports/syntax.yaml, keep: json}
    - {run: extract absent.md, keep: json}
    - extract

  list:
    - list --format text
    - list --format json
    - list --registry site/0.2.0 --format json
    - list --registry broken/unparsable.yaml --format json
    - list --registry absent --format json

  gate passes the old fixtures and cases at the same coverage:
    - gate --strict --matrix --min-coverage 100 --format json
    - gate --registry schemas --ignore unknown-keyword --format text
    - gate --format github
    - gate --format junit
  gate fails:
    - shell: rm fixtures/example-invalid.yaml
    - write:
        schemas/stray.schema.json: "{\"type\": \"object\"}\n"
        fixtures/nobody-valid.yaml: "a: 1\n"
        fixtures/triage-valid-wrong.yaml: "handover: {role: x, status: done, next-action: x}\n"
        fixtures/triage-valid-broken.yaml: "a: [\n"
        fixtures/triage-invalid-passes.yaml: "# expect: / type\nhandover: {role: x, status: confirmed, next-action: x}\n"
        fixtures/triage-invalid-other.yaml: "# expect: /round maximum\nhandover: {role: x, status: confirmed}\n"
        fixtures/triage-invalid-silent.yaml: "round: 1\n"
        fixtures/handover-cases.yaml: "no base: {base: absent, expect: valid}\n"
    - gate --format json
    - gate --registry broken/unknown-key.yaml --format json
  gate is unusable:
    - gate --registry broken/unparsable.yaml --format json
    - gate --registry absent --format json
    - gate --min-coverage 101
  gate and diff against a git ref:
    - shell: git init -q && git add schemas && git -c user.name=a -c user.email=a@example.com commit -qm a
    - gate --since HEAD --format json
    - diff HEAD HEAD --registry schemas --format json
    - edit: [schemas/registry.yaml, "max-bytes: 400", "max-bytes: 399"]
    - gate --since HEAD --format json
    - diff HEAD schemas --format json
    - edit: [schemas/registry.yaml, "version: 0.3.0", "version: 1.0.0"]
    - gate --since HEAD --format json
    - write: {CHANGELOG.md: "## 1.0.0\n"}
    - gate --since HEAD --format json
    - gate --since absent --format json

  lint passes:
    - lint schemas/triage.schema.json schemas/handover.schema.json --strict --registry schemas --format json
    - lint schemas/triage.schema.json --rules all --format text
    - lint schemas/triage.schema.json --format github
    - lint schemas/triage.schema.json --format junit
    - write: {schemas/url.schema.json: '{"type": "string", "format": "url"}'}
    - lint schemas/url.schema.json --strict --format json
  lint fails:
    - write:
        loose/ajv.json: |
          {"type": "object", "properties": {
            "a": {"minItems": 1},
            "b": {"type": "string", "anyOf": [{"minLength": 1}, {"type": "null"}]},
            "c": {"type": "object", "not": {"required": ["x"]}},
            "d": {"type": "array", "prefixItems": [{"type": "number"}]},
            "e": {"type": "array", "minitems": 1},
            "f": {"type": "string", "format": "timestamp"},
            "g": {"type": "string", "formatMaximum": "2030-12-31"},
            "h": {"type": "integer", "if": {"minimum": 10}},
            "i": {"type": "array", "minContains": 2},
            "j": {"type": "object", "properties": {"x-a": true}, "patternProperties": {"x-": {"type": "string"}}},
            "k": {"type": "string", "pattern": "^j\\_$"},
            "l": {"type": "string", "enum": []},
            "m": {"nullable": true},
            "n": {"$ref": "#/$defs/absent"}
          }}
        loose/house.json: |
          {"type": "object",
           "properties": {"count": {"type": "integer"}, "status": {"enum": ["clean", "blocked"]}},
           "allOf": [
            {"if": {"properties": {"status": {"const": "claen"}}},
             "then": {"type": "object", "required": ["count"], "properties": {"count": {"type": "string"}}}},
            {"if": {"type": "object", "required": ["count"], "properties": {"count": {"const": 0}}},
             "then": {"type": "object", "required": ["count"]}}
           ]}
        loose/cycle.json: '{"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}'
        loose/fixable.json: '{"properties": {"a": {"type": "string"}}}'
    - lint loose/ajv.json --rules ajv --format json
    - lint loose/house.json loose/cycle.json broken/type.schema.json --format json
    - lint loose/house.json --rules ajv --format json
    - lint loose/fixable.json --ignore missing-type --format json
    - lint loose/fixable.json --fix --format json
    - {run: extract loose/fixable.json, keep: json}
  lint is unusable:
    - lint absent.json --format json
    - lint reports/duplicate.json --format json
    - lint schemas/triage.schema.json --ignore no-such-rule --format json

  coverage passes:
    - coverage --strict --write --registry schemas --format json
    - coverage --redundant --format text
    - coverage --format github
    - coverage --format junit
  coverage finds an untested rule and writes its case:
    - edit: [schemas/triage.schema.json, '"count": {"type": "integer"', '"count": {"maximum": 99, "type": "integer"']
    - coverage --strict --format json
    - gate --min-coverage 100 --format json
    - coverage --write --format json
  coverage is unusable: coverage --registry broken/unknown-key.yaml --format json

  init starts a registry:
    - init fresh
    - gate --registry fresh --strict
    - {run: list --registry fresh --format json, free: [digest]}
  init adopts schemas:
    - write: {own/note.schema.json: '{"type": "object"}'}
    - init own
    - list --registry own --format json
  init is unusable: [init, init reports/valid.md]

  add extends the old map:
    - add review --role inspector --status approved,rejected --prefix rev- --registry schemas
    - {run: list --format json, free: [digest]}
    - {run: extract schemas/registry.yaml, keep: json}
  add is refused:
    - add triage --role inspector --status a,b
    - add review --role inspector
    - write: {schemas/review.schema.json: '{"type": "object"}'}
    - add review --role inspector --status a,b
    - list --format json

  diff of registries:
    - diff site/0.3.0 schemas --format json
    - diff site/0.2.0 schemas --format json
    - diff schemas site/0.2.0 --format json
    - diff site/0.2.0 schemas --format text
    - diff site/0.2.0 schemas --format markdown
    - edit: [schemas/handover.schema.json, '"status", "next-action"]', '"status"]']
    - edit: [schemas/triage.schema.json, '"maximum": 5', '"maximum": 4']
    - edit: [schemas/registry.yaml, "  writer: []\n", ""]
    - diff site/0.3.0 schemas --format json
  diff of files:
    - write:
        a/s.json: '{"type": "object", "properties": {"n": {"type": "integer", "default": 1}}}'
        b/s.json: '{"type": "object", "properties": {"n": {"type": "integer", "default": 2}}}'
        c/s.json: '{"type": "object", "properties": {"n": {"type": "integer", "default": 1}, "m": {"type": "string"}}}'
        d/s.json: '{"type": "object", "required": ["n"], "properties": {"n": {"type": ["integer", "null"], "default": 1}}}'
    - diff a/s.json b/s.json --format json
    - diff a/s.json c/s.json --format json
    - diff a/s.json d/s.json --format json
  diff is unusable:
    - diff schemas schemas/triage.schema.json --format json
    - diff broken/type.schema.json schemas/triage.schema.json --format json
    - diff absent schemas --format json

  export:
    - {run: export triage --as bundle --registry schemas, keep: json}
    - {run: export triage --as claude-code, keep: json, free: [description]}
    - {run: export example --as claude-code --exact, keep: json, free: [description]}
    - {run: export triage --as example, keep: json}
    - {run: export example --as example --status deferred, keep: json}
    - export triage --as prompt --status dismissed
  export fails:
    - write: {own/s.json: '{"type": "object", "anyOf": [{"properties": {"a": true}}, {"properties": {"b": {"type": "string"}}}], "unevaluatedProperties": false}'}
    - {run: export own/s.json --as claude-code --exact, keep: json}
  export is unusable:
    - {run: export absent --as bundle, keep: json}
    - {run: export triage --as example --status absent, keep: json}
    - export triage --as absent

  publish passes: [publish site, publish other --registry schemas]
  publish refuses a changed version:
    - edit: [schemas/triage.schema.json, '"maximum": 5', '"maximum": 4']
    - publish site
  publish refuses an altered site:
    - edit: [site/0.2.0/schemas/triage.schema.json, '"maximum": 5', '"maximum": 4']
    - publish site
  publish is unusable: [publish schemas/site, publish site --registry broken/unparsable.yaml]

  hook reviews a failed and a valid return: [*failed-return, *valid-return]
  hook advises on a dispatch:
    - run: hook
      keep: json
      event:
        hook_event_name: PreToolUse
        tool_name: Agent
        tool_use_id: t1
        tool_input: {description: "[group] triage-all round 1", subagent_type: inspector, prompt: Return triage.schema.json.}
  hook exits 0 when it cannot check:
    - {run: hook, keep: json, stdin: not an event}
    - {run: hook --no-such-flag, keep: json, event: *launch}
  hook install:
    - shell: mkdir other
    - hook install --project other --local --registry schemas --log log.jsonl --correct-once
    - hook uninstall --project other --local
    - write: {.claude/settings.json: "[]"}
    - hook install
    - hook uninstall

  audit passes:
    - audit reports/valid.md --strict --schema triage --registry schemas --max-size 1MiB --format json
    - audit reports/valid.md --mode standard --format text
    - audit reports/valid.md --format github
    - audit reports/valid.md --format junit
  audit fails:
    - audit reports/contract.yaml reports/syntax.yaml --format json
    - audit reports/contract.yaml --state-dir state/deep --format json
    - audit reports/contract.yaml --mode depth --roster-size 1 --format json
  audit is unusable:
    - audit reports/valid.md --schema absent --format json
    - write: {state/ledger.json: '{"mode": "sideways"}'}
    - audit reports/valid.md --format json

  ask passes:
    - {run: ask Go. --schema triage --registry schemas --timeout 60 --command "cat reports/valid.md", keep: json}
    - {run: 'ask - --choice merge,revise --command "echo revise"', stdin: "Ready?", keep: text}
    - {run: ask Go. --command "echo Done.", keep: text}
    - {run: "ask Ready? --choice merge,revise --person", stdin: "2\n", keep: text}
    - write:
        client.sh: |
          cat >/dev/null
          echo '{"type": "result", "subtype": "success", "is_error": false, "session_id": "s1", "result": "merge"}'
    - {run: 'ask Ready? --choice merge,revise --claude --claude-command "sh client.sh"', keep: text}
  ask fails:
    - {run: ask Go. --schema triage --command "cat reports/invalid.md", keep: json}
    - {run: "ask Ready? --choice merge,revise --person", keep: text}
  ask is unusable:
    - {run: ask Go. --command false, keep: text}
    - {run: ask Go. --schema absent --command true, keep: text}
    - ask Go.
