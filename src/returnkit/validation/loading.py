"""Importing jsonschema-rs without the `email` package, which would take a tenth of a cold check's time.

The extension wants one function from there, once, to parse the date of its own build for `__build__`.
"""

import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType

_UNWANTED = "email.utils"


def load_validator() -> None:
    threading = sys.modules.get("threading")
    if _UNWANTED in sys.modules or (threading and threading.active_count() > 1):
        return  # there is nothing to gain, or another thread might import the stand-in
    stand_in = sys.modules[_UNWANTED] = ModuleType(_UNWANTED)
    vars(stand_in)["parsedate_to_datetime"] = str
    try:
        with suppress(AttributeError, ImportError):  # a release that wants more is imported the usual way
            import_module("jsonschema_rs")
    finally:
        del sys.modules[_UNWANTED]
