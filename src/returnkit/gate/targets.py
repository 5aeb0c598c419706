"""Checks that each schema has the strict forms that the map's `targets` ask for."""

from collections.abc import Iterator, Mapping

from returnkit.export.strict.dialects import DIALECTS
from returnkit.export.strict.form import make_form
from returnkit.gate.suite import Validators
from returnkit.problems import Problem, UnusableError, headline
from returnkit.registry.catalog import Catalog


def target_problems(catalog: Catalog, usable: Mapping[str, Validators]) -> Iterator[Problem]:
    """An error at each target whose form cannot be made, and a warning at each rule that a form loses."""
    document = catalog.map.document
    for name, entry in catalog.map.schemas.items():
        for target in entry.targets if name in usable else ():
            try:
                yield from make_form(usable[name].contract, DIALECTS[target]).lost
            except UnusableError as error:
                index = document.value["schemas"][name]["targets"].index(target)
                message = f"the {target} form of {name} cannot be made\n{headline(error.problems[0])}"
                yield document.problem("target", message, ("schemas", name, "targets", index))
