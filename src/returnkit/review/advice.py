"""The advisory half of the dispatch contract: a note before the work starts."""

import re
from collections.abc import Sequence

from returnkit.phrases import printable, quote
from returnkit.registry.catalog import Catalog
from returnkit.registry.pipeline import DispatchContract, Work
from returnkit.review.brief import Brief, Dispatch
from returnkit.review.counting import items_named, round_number
from returnkit.review.modes import find_state_dir, mode_of
from returnkit.review.roles import agent_role, cited_schemas, described_schema


def advise(catalog: Catalog, dispatch: Dispatch, brief: Brief, folders: Sequence[str]) -> list[str]:
    contract = catalog.map.dispatch
    if contract is None:
        return []
    texts = [dispatch.description, *brief.texts]
    work = _work_of(catalog, contract, dispatch, brief.citations, texts)
    if work is None:
        return []
    fault = _marking(contract, dispatch) or _crowding(catalog, work, dispatch)
    if fault is None:
        return []
    mode = mode_of(contract, work, find_state_dir(contract, folders))
    binds = mode.binds(round_number(work.name, texts))
    if binds is False:
        return []
    finding = (
        f"returnkit: the dispatch {quote(dispatch.description)} {fault}, but under the dispatch contract, "
        f"{mode.rule(work)}. The mode comes from {mode.origin}."
    )
    if binds is None:
        finding += f" It does not say which {work.name} this is; if it is a later one, ignore this note."
    closing = (
        "This is advice: the dispatch was not blocked, but a reviewer's audit would reject a return that covers "
        f"more than one {work.item}."
    )
    return [f"{printable(finding)}\n{printable(closing)}"]


def _work_of(
    catalog: Catalog,
    contract: DispatchContract,
    dispatch: Dispatch,
    citations: Sequence[str],
    texts: Sequence[str],
) -> Work | None:
    """The kind of round, by the description's prefix, the cited schemas, or the round that the words name."""
    described = described_schema(catalog, dispatch.description)
    schemas = [described] if described else cited_schemas(catalog, citations)
    if schemas:
        return next(filter(None, map(contract.work_of, schemas)), None)
    possible = list(contract.work)
    if role := agent_role(catalog, dispatch.agent_type):
        possible = [work for work in possible if set(work.schemas) & set(catalog.map.roles[role])]
    words = " ".join(texts)
    numbered = [work for work in possible if round_number(work.name, texts)]
    named = [work for work in possible if re.search(rf"(?i)\b{re.escape(work.name)}\b", words)]
    return next(iter(numbered or named or possible), None)


def _marking(contract: DispatchContract, dispatch: Dispatch) -> str | None:
    for marker in contract.markers:
        if marker.lower() in dispatch.description.lower():
            return f"is marked {marker}"
    return None


def _crowding(catalog: Catalog, work: Work, dispatch: Dispatch) -> str | None:
    if role := agent_role(catalog, dispatch.agent_type):
        is_covered = role in work.crowded_roles
    else:  # a type that the map does not know is taken at its description's word
        is_covered = described_schema(catalog, dispatch.description) in work.schemas
    if work.crowded_at is None or not is_covered:
        return None
    named = items_named(work.item, dispatch.description, dispatch.prompt)
    return f"names {named} {work.item}s" if named >= work.crowded_at else None
