"""Bad input as a message on the page."""

import html
from collections.abc import Callable
from functools import wraps

import gradio as gr
from pydantic import ValidationError

from indexing.errors import InputError
from rzoo.ui.uploads import without_upload_folder


def shows_errors[**Arguments, Result](handler: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Turn an InputError into Gradio's error, which the page renders as HTML and API clients receive."""

    @wraps(handler)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return handler(*arguments, **named)
        except InputError as error:
            message = without_upload_folder(str(error))
        except ValidationError as error:  # an endpoint's argument of the wrong type
            message = "; ".join(f"argument {fault['loc'][0]}: {fault['msg']}" for fault in error.errors()[:3])
        raise gr.Error(html.escape(message, quote=False), print_exception=False)

    return guarded
