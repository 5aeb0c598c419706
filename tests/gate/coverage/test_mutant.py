"""A mutant that shares its schema's parts must act as one that is compiled whole."""

from random import Random

from support import contract_for, random_schema, random_value

from returnkit.gate.cases import reasons_to_state
from returnkit.gate.coverage.mutant import Mutant, Original
from returnkit.gate.coverage.mutations import mutations
from returnkit.gate.coverage.proof import RuleProver
from returnkit.gate.coverage.redundancy import Redundancy
from returnkit.gate.coverage.samples import Sample, Samples
from returnkit.gate.suite import document_of
from returnkit.validation.engine import Engine


def compare(written, values):
    """Check each rule of a schema on the values, and return how many of the rules some value tests."""
    contract = contract_for(written)
    schema = contract.schema
    original = Original(schema, Engine(schema, formats=True))
    reasons = (reasons_to_state(list(contract.faults(document_of(value, "case")))) for value in values)
    samples = [Sample(value, not stated, stated) for value, stated in zip(values, reasons, strict=True)]
    indexed, quick, prover = Samples(original, samples), Redundancy(original), RuleProver(original)
    tested = 0
    for rule in (rule for node in schema.nodes for rule in mutations(node, branches=True)):
        if original.can_patch(rule):
            compiled, patched = Mutant.compiled(schema, rule), Mutant.of(original, rule)
            changes = [sample.changes_verdict(compiled) for sample in samples]
            assert [sample.changes_verdict(patched) for sample in samples] == changes, (written, rule)
            assert indexed.test(rule) == any(sample.notices(compiled) for sample in samples), (written, rule)
            assert not (any(changes) and (quick.is_proven(rule) or prover.is_redundant(rule))), (
                written,
                rule,
            )
            tested += any(changes)
    return tested


def test_both_kinds_of_mutant_agree_and_no_rule_that_matters_is_redundant():
    generator = Random(1)
    pairs = [(random_schema(generator), [random_value(generator) for _ in range(12)]) for _ in range(80)]
    assert sum(compare(*pair) for pair in pairs) > 50
