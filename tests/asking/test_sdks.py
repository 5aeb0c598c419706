"""`OpenAIChat` and `AnthropicMessages` with the real SDKs, against a local server that enforces each dialect."""

import asyncio
import json
import runpy
import socket
import threading
from decimal import Decimal
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import anthropic
import openai
import pytest
from dialect_rules import violations
from form_answers import Writer
from pydantic import BaseModel
from support import write

from returnkit import AnthropicMessages, BackendError, OpenAIChat, Registry, ShapeError, Usage, ask, ask_async
from returnkit.asking import threads
from returnkit.asking.request import Request
from returnkit.asking.shapes import shape_from

BLOCKED = {
    "handover": {"role": "probe-1", "status": "blocked", "next-action": "Wait."},
    "blocked-reason": "No.",
}
UNIQUE = {"type": "array", "items": {"type": "integer"}, "uniqueItems": True}


class Said(NamedTuple):
    """A reply as text. Any other reply is a document, which the server writes in the request's form."""

    text: str
    ending: str = "done"


class Failure(NamedTuple):
    status: int
    fields: dict = {}  # noqa: RUF012


def chat_completion(reply):
    message = {"role": "assistant", "content": reply.text}
    if reply.ending == "refusal":
        message = {"role": "assistant", "content": None, "refusal": reply.text}
    reason = {"done": "stop", "refusal": "stop", "cut": "length", "tool": "tool_calls"}.get(reply.ending)
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": reason or reply.ending}],
        "usage": usage,
    }


def anthropic_message(reply):
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        {"type": "text", "text": reply.text},
    ]
    reason = {"done": "end_turn", "cut": "max_tokens", "tool": "tool_use"}.get(reply.ending, reply.ending)
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": reason, "usage": usage}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # so that clients reuse their connections
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if self.path == "/v1/messages":
            dialect, form = "anthropic", request.get("output_config", {}).get("format", {}).get("schema")
        else:
            wanted = request.get("response_format", {}).get("json_schema", {})
            dialect, form = "openai" if wanted.get("strict") else "grammar", wanted.get("schema")
        faults = violations(dialect, form) if form else []
        faults += ["a message is empty" for message in request["messages"] if not message["content"].strip()]
        reply = Failure(400, {"message": "; ".join(faults)}) if faults else self.server.replies.pop(0)
        if isinstance(reply, Failure):
            return self.respond(reply.status, {"error": {"message": "Scripted failure.", **reply.fields}})
        if isinstance(reply, bytes):
            return self.respond(200, reply)
        if not isinstance(reply, Said):
            reply = Said(json.dumps(Writer(form).write(reply)))
        return self.respond(200, (anthropic_message if dialect == "anthropic" else chat_completion)(reply))

    def respond(self, status, value):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if body is value else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Api(NamedTuple):
    backend: type
    sdk: object
    clients: tuple
    path: str
    schema_parameter: str

    def client(self, port, is_async=False):
        http = self.sdk.DefaultAsyncHttpxClient if is_async else self.sdk.DefaultHttpxClient
        url = f"http://127.0.0.1:{port}{self.path}"
        http_client = http(trust_env=False, verify=False)  # no proxy, and no certificates to load
        return self.clients[is_async](base_url=url, api_key="dummy", max_retries=0, http_client=http_client)


OPENAI = Api(OpenAIChat, openai, (openai.OpenAI, openai.AsyncOpenAI), "/v1", "response_format")
ANTHROPIC = Api(
    AnthropicMessages, anthropic, (anthropic.Anthropic, anthropic.AsyncAnthropic), "", "output_config"
)
only_openai = pytest.mark.parametrize("api", [OPENAI], ids=["openai"])
only_anthropic = pytest.mark.parametrize("api", [ANTHROPIC], ids=["anthropic"])


@pytest.fixture(params=[OPENAI, ANTHROPIC], ids=["openai", "anthropic"])
def api(request):
    return request.param


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(api, server):
    """Gives a backend whose model makes these replies."""

    def replying(*replies, **options):
        server.replies[:] = replies
        return api.backend(client, "small", **options)

    with api.client(server.server_port) as client:
        yield replying


def last_message(request):
    return request["messages"][-1]["content"]


def codes(turns):
    return [[problem.code for problem in turn.problems] for turn in turns]


@pytest.mark.parametrize("name", Registry.builtin().schemas)
def test_each_role_goes_as_a_form_that_the_api_takes(api, model, server, name):
    example, turns = Registry.builtin().export(name, "example"), []
    assert ask(model(example), "Go.", name, on_turn=turns.append) == example
    [request] = server.requests
    assert (last_message(request), api.schema_parameter in request) == ("Go.", True)
    assert turns[0].usage == Usage(input_tokens=100, output_tokens=10, cost=None)


class Price(BaseModel):
    amount: Decimal
    note: str = "none"


@pytest.mark.parametrize(
    ("shape", "document", "value"),
    [
        (["merge", "revise"], "revise", "revise"),
        (bool, False, False),
        (list[Price], [{"amount": "1.10"}], [Price(amount=Decimal("1.10"))]),
        (dict[str, int], {"a": 1}, {"a": 1}),
        (None, Said(" Any text.\n"), " Any text.\n"),
    ],
)
def test_any_shape_gives_its_value(model, shape, document, value):
    assert ask(model(document), "Go.", shape, corrections=0) == value


def test_the_model_is_told_what_the_numbers_of_an_enum_mean(model, server):
    risk = Enum("Risk", ["LOW", "HIGH"])
    assert ask(model(2), "Go.", risk) is risk.HIGH
    assert "1 means LOW and 2 means HIGH" in json.dumps(server.requests[0])


@only_openai
def test_the_form_keeps_the_order_of_each_shapes_fields(model, server):
    for names in (["verdict", "reason"], ["reason", "verdict"]):
        ask(model({}), "Go.", {"type": "object", "properties": {name: {"type": "string"} for name in names}})
        assert list(server.requests[-1]["response_format"]["json_schema"]["schema"]["properties"]) == names


def test_a_server_that_is_not_the_api_is_named_as_the_cause(model):
    with pytest.raises(BackendError, match='check base_url: "<html>'):
        ask(model(b"<html>Welcome</html>"), "Go.", bool)


def test_a_generated_union_is_a_shape(model, scripted):
    module = runpy.run_path(str(write("probe_types.py", Registry.builtin().export("probe", "python"))))
    for backend in (
        model(BLOCKED),
        scripted(json.dumps({"handover": BLOCKED["handover"]}), json.dumps(BLOCKED)),
    ):
        assert ask(backend, "Go.", module["Probe"]) == module["parse"](BLOCKED)
    union = module["Probe"]
    with pytest.raises(TypeError, match="whole result type of probe"):
        ask(scripted(), "Go.", list[union])


def test_an_async_client_serves_concurrent_calls(api, server):
    async def main():
        async with api.client(server.server_port, is_async=True) as client:
            backend = api.backend(client, "small")
            return await asyncio.gather(*(ask_async(backend, "Go.", "probe") for _ in range(3)))

    server.replies[:] = [BLOCKED] * 3
    assert asyncio.run(main()) == [BLOCKED] * 3
    assert [len(request["messages"]) for request in server.requests] == [1, 1, 1]


def test_an_async_client_serves_one_blocking_call_after_another(api, server):
    client = api.client(server.server_port, is_async=True)
    server.replies[:] = [[1], [2], [3]]
    assert [ask(api.backend(client, "small"), "Go.", UNIQUE) for _ in range(3)] == [[1], [2], [3]]
    threads.run(threads.call_client(client.close))


def test_a_rule_that_the_form_loses_is_corrected_in_the_same_conversation(api, model, server):
    turns = []
    assert ask(model([1, 1], [1]), "Go.", UNIQUE, on_turn=turns.append) == [1]
    assert codes(turns) == [["uniqueItems"], []]
    second = server.requests[1]
    assert [message["content"] for message in second["messages"][:2]] == ["Go.", turns[0].text]
    assert second[api.schema_parameter] == server.requests[0][api.schema_parameter]
    stored = Request("Go.", shape_from(UNIQUE, None)).read(turns[1].text, "the journal", turns[1].dialect)
    assert asyncio.run(stored) == ([1], ())


def test_a_server_that_ignores_the_form_is_told_it_and_may_answer_in_the_plain_shape(model, server):
    assert ask(model(Said(""), Said(json.dumps(BLOCKED))), "Go.", "probe") == BLOCKED
    assert "valid against this JSON Schema" in last_message(server.requests[1])
    assert ask(model(Said("Merge.")), "Go.", ["merge", "revise"]) == "merge"


def test_a_refusal_is_not_corrected_and_its_usage_is_reported(model):
    turns = []
    with pytest.raises(BackendError, match='refused to answer: "I cannot"') as caught:
        ask(model(Said("I cannot", "refusal")), "Go.", "probe", on_turn=turns.append, or_none=True)
    assert (caught.value.refused, caught.value.transient) == (True, False)
    assert (codes(turns), turns[0].usage.output_tokens) == ([["refusal"]], 10)


@pytest.mark.parametrize("shape", [None, ["merge", "merge later"]])
def test_a_cut_off_answer_never_passes(model, server, shape):
    with pytest.raises(ShapeError, match="cut off") as caught:
        ask(model(Said("", "cut"), Said("merge", "cut")), "Go.", shape)
    assert codes(caught.value.attempts) == [["cut-off"], ["cut-off"]]
    assert "shorter" in last_message(server.requests[1])


def test_after_a_rejected_schema_the_shape_goes_in_the_prompt_and_no_correction_is_spent(api, model, server):
    turns = []
    assert ask(model(Failure(400), Said("[1, 1]"), Said("[1]")), "Go.", UNIQUE, on_turn=turns.append) == [1]
    assert codes(turns) == [["schema-rejected"], ["uniqueItems"], []]
    assert [api.schema_parameter in request for request in server.requests] == [True, False, False]
    assert '"uniqueItems": true' in last_message(server.requests[1])


@pytest.mark.parametrize(
    ("replies", "transient"),
    [
        ([Failure(429)], True),
        ([Failure(529)], True),
        ([Failure(401)], False),
        ([Failure(400), Failure(400)], False),
        ([[1, 1], Failure(400)], False),
        ([Said("[1]", "tool")], False),
    ],
)
def test_a_failure_is_transient_or_lasting(model, server, replies, transient):
    with pytest.raises(BackendError) as caught:
        ask(model(*replies), "Go.", UNIQUE)
    assert (caught.value.transient, len(server.requests)) == (transient, len(replies))


@only_openai
@pytest.mark.parametrize(
    ("reply", "refused"),
    [
        (Failure(400, {"param": "messages"}), False),
        (Failure(429, {"code": "insufficient_quota"}), False),
        (Said("[1]", "content_filter"), True),
    ],
)
def test_what_openai_names_as_the_cause_is_lasting(model, server, reply, refused):
    with pytest.raises(BackendError) as caught:
        ask(model(reply), "Go.", UNIQUE)
    assert (caught.value.transient, caught.value.refused, len(server.requests)) == (False, refused, 1)


def test_a_server_that_is_down_is_a_transient_failure(api):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with api.client(not_listening.getsockname()[1]) as client, pytest.raises(BackendError) as caught:
            ask(api.backend(client, "small"), "Go.")
    assert caught.value.transient


@only_openai
def test_a_local_engine_gets_a_grammar_and_its_model_is_shown_the_form(model, server):
    assert ask(model(BLOCKED, dialect="grammar", system="Be brief.", seed=1), "Go.", "probe") == BLOCKED
    [request] = server.requests
    form = Registry.builtin().strict("probe", "grammar").schema
    assert (request["response_format"]["json_schema"]["schema"], request["seed"]) == (form, 1)
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    assert json.dumps(form, ensure_ascii=False) in last_message(request)


@only_anthropic
def test_the_callers_output_config_is_kept(model, server):
    ask(model([1], output_config={"effort": "low"}, max_tokens=50), "Go.", UNIQUE)
    [request] = server.requests
    assert (list(request["output_config"]), request["max_tokens"]) == (["effort", "format"], 50)


def test_without_a_dialect_the_shape_goes_in_the_prompt(api, model, server):
    backend = model(Said("[1]"), dialect=None)
    assert (ask(backend, "Go.", UNIQUE), backend.holds(UNIQUE)) == ([1], False)
    assert api.schema_parameter not in server.requests[0]


def test_wrong_arguments_are_refused_at_once(api, model):
    with pytest.raises(TypeError, match="needs a client with"):
        api.backend("a key", "small")
    with pytest.raises(TypeError, match="option stream"):
        model(stream=True)
    with pytest.raises(ValueError, match="dialect must be"):
        model(dialect="ollama")
    with pytest.raises(ValueError, match="cannot write files"):
        ask(model(), "Go.", file="r.md")
