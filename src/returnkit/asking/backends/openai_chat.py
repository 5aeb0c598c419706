"""OpenAI's Chat Completions API as a backend, also as llama.cpp, vLLM and Ollama serve it."""

from collections.abc import Mapping
from typing import Any

from returnkit.asking.backends.sdk import Message, SdkBackend, refusal
from returnkit.asking.errors import BackendError, NoMessageError
from returnkit.asking.turns import report_usage


class OpenAIChat(SdkBackend):
    """A model behind your own `OpenAI` or `AsyncOpenAI` client. `options` go to `chat.completions.create`.

    `dialect` picks the strict form: "grammar" for a local server, or None to put the shape in the prompt.
    """

    _METHOD = "chat.completions.create"
    _SCHEMA_PARAMETER = "response_format"

    def __init__(
        self,
        client: object,
        model: str,
        *,
        dialect: str | None = "openai",
        system: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(client, model, dialect, options if system is None else {**options, "system": system})

    def _request(self, messages: list[Message], options: Mapping[str, Any]) -> Any:
        others = dict(options)
        system = [{"role": "system", "content": others.pop("system")}] if "system" in others else []
        return super()._request([*system, *messages], others)

    def _format(self, form: dict[str, Any]) -> dict[str, Any]:
        is_openai = self.dialect == "openai"  # `strict` demands that dialect's rules
        return {"type": "json_schema", "json_schema": {"name": "answer", "schema": form, "strict": is_openai}}

    def _text(self, response: Any) -> str:
        if usage := response.usage:
            report_usage(input_tokens=usage.prompt_tokens, output_tokens=usage.completion_tokens)
        if not response.choices:
            raise BackendError("the API's response has no choices")
        choice = response.choices[0]
        if reason := getattr(choice.message, "refusal", None):
            raise refusal(reason)
        if choice.finish_reason == "content_filter":
            raise refusal("content_filter")
        if choice.finish_reason in ("tool_calls", "function_call"):
            raise NoMessageError("the model called a tool, and this backend runs none")
        return choice.message.content or ""

    def _is_cut_off(self, response: Any) -> bool:
        return bool(response.choices[0].finish_reason == "length")
