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
    marker = next(
        (marker for marker in contract.markers if marker.lower() in dispatch.description.lower()), None
    )
    work = _work_of(catalog, contract, dispatch, brief.citations, texts)
    if work is None:
        return []
    fault = f"is marked {printable(marker)}" if marker else _crowding(catalog, work, dispatch)
    if fault is None:
        return []
    mode = mode_of(contract, work, find_state_dir(contract, folders))
    binds = mode.binds(round_number(work.name, texts))
    if binds is False:
        return []
    doubt = (
        ""
        if binds
        else f" It does not say which {work.name} this is; if it is a later one, ignore this note."
    )
    return [
        f"returnkit: the dispatch {quote(dispatch.description)} {fault}, but under the dispatch contract, "
        f"{printable(mode.rule(work))}. The mode comes from {printable(mode.origin)}.{printable(doubt)}\n"
        f"This is advice: the dispatch was not blocked, but a reviewer's audit would reject a return that covers "
        f"more than one {printable(work.item)}."
    ]


def _work_of(
    catalog: Catalog,
    contract: DispatchContract,
    dispatch: Dispatch,
    citations: Sequence[str],
    texts: Sequence[str],
) -> Work | None:
    """The kind of round, by the description's prefix, the cited schemas, or the round that the words name."""
    described = described_schema(catalog, dispatch.description)
    if schemas := [described] if described else cited_schemas(catalog, citations):
        return next(filter(None, map(contract.work_of, schemas)), None)
    role = agent_role(catalog, dispatch.agent_type)
    possible = [
        work for work in contract.work if role is None or {*work.schemas} & {*catalog.map.roles[role]}
    ]
    words = " ".join(texts)
    numbered = [work for work in possible if round_number(work.name, texts)]
    named = [work for work in possible if re.search(rf"(?i)\b{re.escape(work.name)}\b", words)]
    return next(iter(numbered or named or possible), None)


def _crowding(catalog: Catalog, work: Work, dispatch: Dispatch) -> str | None:
    role = agent_role(catalog, dispatch.agent_type)
    # A type that the map does not know is taken at its description's word.
    is_covered = (
        role in work.crowded_roles
        if role
        else described_schema(catalog, dispatch.description) in work.schemas
    )
    if work.crowded_at is None or not is_covered:
        return None
    named = items_named(work.item, dispatch.description, dispatch.prompt)
    return f"names {named} {printable(work.item)}s" if named >= work.crowded_at else None
