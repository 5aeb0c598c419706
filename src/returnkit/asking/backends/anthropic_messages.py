"""Anthropic's Messages API as a backend."""

from typing import Any

from returnkit.asking.backends.sdk import SdkBackend, refusal
from returnkit.asking.errors import BackendError, NoMessageError
from returnkit.asking.turns import report_usage

_MAX_TOKENS = (
    8192  # the API needs a limit, and the SDK allows no more than this for some models unless it streams
)


class AnthropicMessages(SdkBackend):
    """A model behind your own `Anthropic` or `AsyncAnthropic` client. `options` go to `messages.create`.

    With `dialect=None`, the shape goes in the prompt.
    """

    _METHOD = "messages.create"
    _SCHEMA_PARAMETER = "output_config"

    def __init__(
        self, client: object, model: str, *, dialect: str | None = "anthropic", **options: Any
    ) -> None:
        super().__init__(client, model, dialect, {"max_tokens": _MAX_TOKENS, **options})

    def _format(self, form: dict[str, Any]) -> dict[str, Any]:
        return {**self._options.get("output_config", {}), "format": {"type": "json_schema", "schema": form}}

    def _text(self, response: Any) -> str:
        if usage := response.usage:
            inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            report_usage(
                input_tokens=sum(getattr(usage, name, None) or 0 for name in inputs),
                output_tokens=usage.output_tokens,
            )
        text = "".join(block.text for block in response.content if block.type == "text")
        if response.stop_reason == "refusal":
            raise refusal(getattr(getattr(response, "stop_details", None), "explanation", None) or text)
        if response.stop_reason in ("tool_use", "pause_turn"):
            raise NoMessageError("the model called a tool, and this backend runs none")
        if response.stop_reason == "schema_enforcement_failed":  # the API says to discard such a response
            raise BackendError("the API could not hold the model to the schema", transient=True)
        return text

    def _is_cut_off(self, response: Any) -> bool:
        return response.stop_reason in ("max_tokens", "model_context_window_exceeded")
