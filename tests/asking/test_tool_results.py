import asyncio
import json

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from support import edit

from returnkit import tool_result

NOTE = {"type": "object", "required": ["note"], "properties": {"note": {"type": "string"}}}


def test_the_ceiling_counts_bytes_and_is_inclusive():
    value = {"note": "é" * 10}
    assert tool_result(value, NOTE, max_bytes=31)["structuredContent"] == value
    refused = tool_result(value, NOTE, max_bytes=30)
    assert (refused["isError"], refused.keys()) == (True, {"content", "isError"})
    assert "31 bytes as compact JSON, past the limit of 30" in refused["content"][0]["text"]


def test_the_ceiling_in_the_map_holds_too(project):
    edit("schemas/registry.yaml", "[scout-]", "[scout-]\n    max-bytes: 20")
    assert (
        "max-bytes for scout is 20"
        in tool_result({"handover": {"status": "found"}}, "scout")["content"][0]["text"]
    )


def _holding_itself():
    value = {"note": ""}
    value["again"] = value
    return value


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ({"note": 1}, "note is 1; it must be a string"),
        (["note"], "must be an object"),
        ({"note": "", "n": [float("nan")]}, "n[0] is nan"),
        ({"note": "", "n": {1: 2}}, "n has a key that is not a string"),
        ({"note": b""}, "note is a Python bytes"),
        ({"note": "\ud800"}, "note has half of a surrogate pair"),
        ({"note": "", "n": 10**600}, "n is longer than the limit"),
        (_holding_itself(), "again holds itself"),
    ],
)
def test_a_bad_value_is_an_error_that_says_why(value, reason):
    result = CallToolResult.model_validate(tool_result(value, NOTE))
    assert (result.is_error, result.structured_content) == (True, None)
    assert reason in result.content[0].text


def test_a_client_of_the_official_sdk_receives_both_kinds():
    server = MCPServer("notes")

    @server.tool()
    def note(text: str) -> CallToolResult:
        return CallToolResult.model_validate(tool_result({"note": text}, NOTE, max_bytes=20))

    async def main():
        async with Client(server) as client:
            return [await client.call_tool("note", {"text": text}) for text in ("short", "far too long")]

    good, bad = asyncio.run(main())
    assert (good.is_error, bad.is_error) == (False, True)
    assert good.structured_content == json.loads(good.content[0].text) == {"note": "short"}


def test_from_mcp_2026_07_28_any_value_is_allowed_and_each_result_has_its_type():
    good, bad = (tool_result(value, {"type": "array"}, protocol_version="2026-07-28") for value in ([1], 1))
    assert (good["structuredContent"], good["isError"], bad["isError"]) == ([1], False, True)
    assert good["resultType"] == bad["resultType"] == "complete"
    assert tool_result([1], {"type": "array"}, protocol_version="2025-11-25").keys() == {"content", "isError"}
    with pytest.raises(ValueError, match="must be a date"):
        tool_result([1], {"type": "array"}, protocol_version="latest")
