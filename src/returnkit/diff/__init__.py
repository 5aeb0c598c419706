"""What changed between two versions of a schema or a registry, and which version bump that needs.

Start with `compare`, which compares one schema in four stages and returns a `changes.Diff`:

1. `alignment` pairs each old subschema with the new one for the same value. `pairs` has its data types, and
   `forms` matches up the branches of unions.
2. `differences` lists what differs in each pair, with `renames` for fields that were probably renamed.
3. `findings` asks the prover whether each difference changes a verdict, and `policy` whether it is major. The
   two validators in `evidence` confirm each witness: a document that only one version accepts.
4. `messages` words each change, and `qualifiers` adds the conditions under which it applies.

The prover works on logical formulas, not on schemas. `graph` and `translation` turn subschemas into `terms`.
`prover` finds a value that meets a term or proves that none does, and builds values with `scalars` and `members`.

Above `compare`, `registries` compares whole registries, `git` reads files at a ref, and `run` is the entry point.

`replay` validates real returns under both versions. `selection` picks each version's schema for a return, and
`attribution` finds the changes that alter its verdict, with terms that `predicates` compiles. `settling` then
corrects the diff by what was found.

A `side` is `OLD` or `NEW`, and `1 - side` is the other version. A difference is on the side that accepts its
witness, so one on the `OLD` side narrows the schema.
"""
