"""What the backends for providers' APIs share. Each calls the user's own client, so no SDK is imported here."""

import json
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from returnkit.asking.backends.base import TOKENS, Send, StrictBackend
from returnkit.asking.errors import BackendError, CutOffError, SchemaRejectedError, backend_error_from
from returnkit.asking.threads import call_client
from returnkit.export.strict.dialects import DIALECTS
from returnkit.text import printable, quote, series

Message = dict[str, Any]


class SdkBackend(StrictBackend):
    """A model behind an API."""

    meters = TOKENS
    writes_files = False

    _METHOD: str
    """The client's method that makes a request."""
    _SCHEMA_PARAMETER: str

    def __init__(self, client: object, model: str, dialect: str | None, options: Mapping[str, Any]) -> None:
        name = type(self).__name__
        try:
            self._create: Callable[..., Any] = attrgetter(self._METHOD)(client)
        except AttributeError:
            raise TypeError(
                f"{name} needs a client with {self._METHOD}, not {type(client).__name__}"
            ) from None
        if not isinstance(model, str):
            raise TypeError(f"model must be a str, not {type(model).__name__}")
        if dialect is not None and dialect not in DIALECTS:
            raise ValueError(f"dialect must be {series([*DIALECTS, 'None'], 'or')}, not {quote(dialect)}")
        if taken := sorted(options.keys() & {"messages", "stream", "response_format"}):
            raise TypeError(f"{name} cannot take the option {series(taken)}")
        self.dialect = dialect
        self._options = {"model": model, **options}
        # These may hold credentials or change from run to run, and do not decide who answers.
        deciding = {key: self._options[key] for key in self._options.keys() - {"extra_headers", "timeout"}}
        self.identity = (
            f"{name} {json.dumps(deciding, sort_keys=True, default=lambda one: type(one).__name__)}"
        )

    def start(self, schema: dict[str, Any] | None) -> Send:
        return self._conversation(self._options, is_strict=False)

    def start_strict(self, form: dict[str, Any]) -> Send:
        return self._conversation(
            {**self._options, self._SCHEMA_PARAMETER: self._format(form)}, is_strict=True
        )

    def _conversation(self, options: Mapping[str, Any], *, is_strict: bool) -> Send:
        history: list[Message] = []

        async def send(message: str) -> str:
            messages = [*history, {"role": "user", "content": message}]
            try:
                response = await call_client(partial(self._request, messages, options))
            except Exception as error:
                if is_strict and not history and self._may_be_about_the_schema(error):
                    raise SchemaRejectedError(printable(str(error))) from error
                raise _failure(error) from error
            if isinstance(response, str):  # both SDKs return a body that is not JSON as it is
                raise BackendError(
                    f"the server did not answer as the API does; check base_url: {quote(response)}"
                )
            text = self._text(response)
            # The APIs reject a message with no text.
            history[:] = [*messages, {"role": "assistant", "content": text.strip() or "(nothing)"}]
            if self._is_cut_off(response):
                raise CutOffError(text)
            return text

        return send

    def _request(self, messages: list[Message], options: Mapping[str, Any]) -> Any:
        """Return the response, or with an async client, an awaitable of it."""
        return self._create(messages=messages, **options)

    def _may_be_about_the_schema(self, error: Exception) -> bool:
        """Return whether the request was rejected, and no other parameter was named as the cause."""
        parameter = getattr(error, "param", None) or self._SCHEMA_PARAMETER
        is_rejected = getattr(error, "status_code", None) in (400, 422)
        return is_rejected and str(parameter).startswith(self._SCHEMA_PARAMETER)

    @abstractmethod
    def _format(self, form: dict[str, Any]) -> dict[str, Any]:
        """Return the value of `_SCHEMA_PARAMETER` that holds answers to a form."""

    @abstractmethod
    def _text(self, response: Any) -> str:
        """Report a response's usage, and return its text. Raises `BackendError` if it is no answer."""

    @abstractmethod
    def _is_cut_off(self, response: Any) -> bool: ...


def refusal(reason: str | None) -> BackendError:
    return BackendError(
        "the model refused to answer" + (f": {quote(reason, 500)}" if reason else ""), refused=True
    )


def _failure(error: Exception) -> BackendError:
    failure = backend_error_from(error)
    # Both SDKs have this class for lost connections and timeouts, and neither derives it from a built-in one.
    failure.transient |= any(cls.__name__ == "APIConnectionError" for cls in type(error).__mro__)
    # OpenAI answers 429 also when the account has no credit left, which waiting does not fix.
    failure.transient &= getattr(error, "code", None) != "insufficient_quota"
    return failure
