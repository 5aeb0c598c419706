"""Exports a schema in the forms that its consumers need.

Start with `forms`, the table behind `export --as`. Each form is a thin module there, over one of these:

- `bundle` makes one self-contained schema, on which most other forms build. `caveats` has its warnings.
- `claude_code` translates the bundle to draft-07, and `losses` lists the rules that this cannot keep.
- `overview` outlines a schema for prompts and the site. `conditions` turns rules into `clauses`, and
  `named_types` names the parts that repeat.
- `example` picks or generates a valid document.
- `strict` and `typed` both build on the cases from `schema.splitter`, which `case_labels` names.
"""
