"""The rules of each structured-output dialect, written from the providers' documents and not from returnkit's table.

`violations(dialect, schema)` is what a provider would refuse, or ignore. A test server can use it to answer 400.
"""

import re

_STRUCTURE = {"type", "properties", "required", "additionalProperties", "items", "anyOf", "enum"}
_STRUCTURE |= {"$ref", "$defs", "description", "title"}
_NUMBERS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_OPENAI = (
    _STRUCTURE | _NUMBERS | {"const", "pattern", "format", "minLength", "maxLength", "minItems", "maxItems"}
)
_KEYWORDS = {
    "openai": _OPENAI,
    "anthropic": _STRUCTURE | {"const", "pattern", "format", "minItems", "default"},
    "gemini": _STRUCTURE | {"format", "minimum", "maximum", "minItems", "maxItems", "prefixItems"},
    "grammar": _OPENAI | {"prefixItems"},
}
_COMMON_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_FORMATS = {
    "openai": _COMMON_FORMATS,
    "anthropic": _COMMON_FORMATS | {"uri"},
    "gemini": {"date-time", "date", "time"},
    "grammar": _COMMON_FORMATS | {"uri"},
}
DIALECTS = list(_KEYWORDS)


def violations(dialect, schema):
    """A sentence for each rule or limit of the dialect that a schema breaks."""
    found = [
        f"{path}: {fault}" for path, node in subschemas(schema) for fault in _faults(dialect, schema, node)
    ]
    if schema.get("type") != "object" or "anyOf" in schema:
        found.append("#: the root must be an object, and not a union")
    if found:
        return found
    if dialect == "openai":
        return list(_past_openai_limits(schema))
    if dialect == "anthropic":
        return ["recursion"] if _recursive(schema) else list(_past_anthropic_limits(schema))
    if dialect == "gemini" and _recursive(schema, only_required=True):
        return ["recursion through required fields"]
    return []


def subschemas(node, path="#"):
    yield path, node
    definitions = ((f"$defs/{name}", child) for name, child in node.get("$defs", {}).items())
    for step, child in [*_children(node), *definitions]:
        yield from subschemas(child, f"{path}/{step}")


def resolve(root, node):
    while "$ref" in node:
        node = root if node["$ref"] == "#" else root["$defs"][node["$ref"].removeprefix("#/$defs/")]
    return node


def _children(node, *, only_required=False):
    for name, child in node.get("properties", {}).items():
        if not only_required or name in node.get("required", ()):
            yield f"properties/{name}", child
    for keyword in ("anyOf", "prefixItems"):
        yield from ((f"{keyword}/{index}", child) for index, child in enumerate(node.get(keyword, ())))
    for keyword in ("items", "additionalProperties"):
        if isinstance(node.get(keyword), dict):
            yield keyword, node[keyword]


def _faults(dialect, root, node):
    yield from (f"{keyword} is not supported" for keyword in node.keys() - _KEYWORDS[dialect])
    if "$ref" in node:
        if len(node) > 1:
            yield "$ref has siblings"
        if node["$ref"] != "#" and node["$ref"].removeprefix("#/$defs/") not in root.get("$defs", {}):
            yield "$ref leads nowhere"
    if node.get("format") not in {None, *_FORMATS[dialect]}:
        yield f"the format {node['format']} is not supported"
    if "pattern" in node:
        yield from _pattern_faults(dialect, node["pattern"])
    if [] in (node.get("anyOf"), node.get("enum")):
        yield "an empty list of choices"
    if dialect in ("openai", "anthropic"):
        yield from _closed_dialect_faults(node)
    if dialect == "openai":
        yield from _openai_faults(root, node)
    if dialect == "anthropic":
        if node.get("minItems", 0) > 1:
            yield "minItems is above 1"
        if "anyOf" in node and node.keys() & {"type", "properties"}:
            yield "anyOf is beside type or properties"
        if "enum" in node and isinstance(node.get("type"), list):
            yield "enum is beside a list of types"
    if dialect == "gemini" and any(type(value) not in (str, int, float) for value in node.get("enum", ())):
        yield "enum holds more than strings and numbers"


def _pattern_faults(dialect, pattern):
    unescaped = pattern.replace("\\\\", "")
    if re.search(r"(?<!\\)\(\?<?[=!]|\\[1-9bBk]", unescaped):
        yield "the pattern has lookaround, a backreference or a word boundary"
    if dialect == "grammar" and not (pattern.startswith("^") and pattern.endswith("$")):
        yield "the pattern is not anchored"


def _closed_dialect_faults(node):
    if not node.keys() & {"type", "anyOf", "$ref"}:
        yield "there is no type"
    if node.get("type") == "object" and node.get("additionalProperties") is not False:
        yield "the object is open"
    if node.get("type") == "array" and "items" not in node:
        yield "the array has no items"
    if any(isinstance(value, dict | list) for value in node.get("enum", ())):
        yield "enum holds more than scalars"


def _openai_faults(root, node):
    if set(node.get("required", ())) != set(node.get("properties", ())):
        yield "a field is optional"
    branches = [resolve(root, branch) for branch in node.get("anyOf", ())]
    first_keys = [next(iter(branch["properties"])) for branch in branches if branch.get("properties")]
    if len(set(first_keys)) < len(first_keys):
        yield "two branches begin with the same key"


def _recursive(root, *, only_required=False):
    """The ids of the subschemas that lead back to themselves."""
    found = set()
    for start in (root, *root.get("$defs", {}).values()):
        seen, pending = set(), [start]
        for node in pending:
            for _, child in _children(node, only_required=only_required):
                if id(target := resolve(root, child)) not in seen:
                    seen.add(id(target))
                    pending.append(target)
        found |= seen & {id(start)}
    return found


def _past_openai_limits(root):
    nodes = [node for _, node in subschemas(root)]
    enums = [node.get("enum", [node["const"]] if "const" in node else []) for node in nodes]
    names = [name for node in nodes for name in (*node.get("properties", ()), *node.get("$defs", ()))]
    if sum(len(node.get("properties", ())) for node in nodes) > 5000:
        yield "more than 5,000 properties"
    if sum(map(len, enums)) > 1000:
        yield "more than 1,000 enum values"
    if sum(map(len, names)) + sum(len(str(value)) for values in enums for value in values) > 120_000:
        yield "more than 120,000 characters of names and values"
    if any(len(values) > 250 and sum(len(str(value)) for value in values) > 15_000 for values in enums):
        yield "more than 15,000 characters in one long enum"
    recursive, depths = _recursive(root), {}

    def depth(node):
        """Through each $ref, except that a recursive definition, which has no depth, is measured by itself."""
        if id(node) not in depths:
            inner = (resolve(root, child) for _, child in _children(node))
            below = max((depth(child) for child in inner if id(child) not in recursive), default=0)
            depths[id(node)] = below + (node.get("type") in ("object", "array"))
        return depths[id(node)]

    if max(map(depth, [root, *root.get("$defs", {}).values()])) > 10:
        yield "more than 10 levels"


def _past_anthropic_limits(root):
    optional = unions = 0
    pending = [root]
    while pending and optional <= 24 and unions <= 16:
        node = resolve(root, pending.pop())
        optional += len(node.get("properties", {}).keys() - set(node.get("required", ())))
        unions += "anyOf" in node or isinstance(node.get("type"), list)
        pending += (child for _, child in _children(node))
    if optional > 24:
        yield "more than 24 optional parameters"
    if unions > 16:
        yield "more than 16 parameters with a union type"
