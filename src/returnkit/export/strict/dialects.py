"""What each structured-output dialect takes, with the sources. As of December 2026.

No hosted API was called: those rules come from documents, SDK sources and bug reports. Where the sources leave a
keyword in doubt, the form does without it, unless a comment says otherwise.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Limit = Literal[
    "properties",
    "depth",
    "enum values",
    "characters",
    "characters in a long enum",
    "optional",
    "unions",
    "size",
]

LONG_ENUM = 250
"""An enum with more values than this counts against "characters in a long enum"."""


class Dialect(NamedTuple):
    title: str
    """What messages call it."""
    keywords: frozenset[str]
    """The rules that it holds, beside `type`, `properties`, `required`, `items`, `anyOf`, `enum` and `$ref`."""
    formats: frozenset[str]
    limits: Mapping[Limit, int]
    sources: tuple[str, ...]
    has_optional_fields: bool = True
    has_open_objects: bool = False
    has_boolean_enums: bool = True
    recursion: Literal["any", "optional", "none"] = "any"
    """With "optional", every cycle must pass through an optional field."""
    needs_anchors: bool = False
    """Whether a pattern must run from `^` to `$`."""
    largest: Mapping[str, int] = {}
    """The largest value that a keyword may have. For `pattern` that is a count, and for `multipleOf` its digits."""


_BOUNDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
_SIZES = frozenset({"minLength", "maxLength", "minItems", "maxItems"})
_TIMES = frozenset({"date-time", "date", "time"})
_FORMATS = _TIMES | {"duration", "email", "hostname", "ipv4", "ipv6", "uuid"}

DIALECTS = {
    "openai": Dialect(
        "OpenAI's strict mode",
        # The guide bars minLength and maxLength only for fine-tuned models, and the Node SDK lets them through.
        keywords=_BOUNDS | _SIZES | {"pattern"},
        formats=_FORMATS,
        limits={
            "properties": 5_000,
            "depth": 10,
            "enum values": 1_000,
            "characters": 120_000,
            "characters in a long enum": 15_000,
        },
        has_optional_fields=False,
        sources=(
            "https://developers.openai.com/api/docs/guides/structured-outputs",
            "https://github.com/openai/openai-node (src/lib/transform.ts in 6.49.0)",
            "https://github.com/pydantic/pydantic-ai (profiles/openai.py, for lookaround)",
            "https://zenn.dev/nicopin/scraps/a8d8f53f5faebb (branches that begin with the same key)",
        ),
    ),
    "anthropic": Dialect(
        "Anthropic's structured output",
        keywords=frozenset({"pattern", "minItems"}),
        formats=_FORMATS | {"uri"},
        # These count with every $ref expanded. The grammar's size limit is unpublished, so "size" is our own.
        limits={"optional": 24, "unions": 16, "size": 2_000},
        recursion="none",
        largest={"minItems": 1, "pattern": 100},  # "large counts" are refused; the figure is our own
        sources=(
            "https://platform.claude.com/docs/en/build-with-claude/structured-outputs",
            "https://platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules",
            "https://github.com/elie222/inbox-zero/pull/2662 (optional fields add up over branches)",
            "https://github.com/anthropics/anthropic-sdk-python/issues/1185 (grammar size)",
        ),
    ),
    "gemini": Dialect(
        "Gemini's responseJsonSchema",
        keywords=frozenset({"minimum", "maximum", "minItems", "maxItems", "prefixItems"}),
        formats=_TIMES,
        limits={"properties": 5_000},  # unpublished, so our own
        has_open_objects=True,
        has_boolean_enums=False,
        recursion="optional",
        largest={"minItems": 100, "maxItems": 100},  # large ones get a bare 400; the figure is our own
        sources=(
            "https://ai.google.dev/gemini-api/docs/generate-content/structured-output",
            "https://github.com/googleapis/python-genai (response_json_schema in types.py, 3.12.0)",
            "https://github.com/vercel/ai/issues/21192 (large maxItems)",
        ),
    ),
    "grammar": Dialect(
        "a grammar",
        keywords=_BOUNDS | _SIZES | {"pattern", "prefixItems"},
        formats=_FORMATS | {"uri"},
        limits={"properties": 5_000},  # our own, to keep compiling quick
        has_open_objects=True,
        needs_anchors=True,
        largest={"multipleOf": 2**32 - 1},  # measured on llguidance 1.9.1
        sources=(
            "https://github.com/guidance-ai/llguidance/blob/main/docs/json_schema.md",
            "https://github.com/ggml-org/llama.cpp/blob/master/grammars/README.md",
        ),
    ),
}
