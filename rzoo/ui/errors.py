"""Bad input as a message on the page."""

import html
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import gradio as gr

from indexing.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def shows_errors(handler: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Turn an InputError into Gradio's error, which the page renders as HTML and API clients receive."""

    @wraps(handler)
    def guarded(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        try:
            return handler(*arguments, **named)
        except InputError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    return guarded
