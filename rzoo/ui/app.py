"""The page and its server."""

import importlib
import os
from pathlib import Path

os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
# Otherwise pandas summarises every request, for a monitoring page that is off.
os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(10**9))

import gradio as gr
from starlette.middleware import Middleware

from indexing.errors import InputError, first_line
from rzoo.ui.guard import Guard
from rzoo.ui.media import public_folder
from rzoo.ui.offer import Offer
from rzoo.ui.settings import DemoSettings
from rzoo.ui.uploads import MAX_UPLOAD_BYTES, manage_uploads

MAX_WAITING_REQUESTS = 64
MAX_VISITORS_REMEMBERED = 1000
_MASTHEAD = "<h1>Retrieval Zoo</h1><p>The same query, with and without the method.</p>"


def build_demo(settings: DemoSettings) -> gr.Blocks:
    manage_uploads(settings.upload_minutes)
    offer = Offer(settings)
    gr.set_static_paths([public_folder()])
    with gr.Blocks(title="Retrieval Zoo", fill_width=True, analytics_enabled=False) as demo:
        gr.HTML(_MASTHEAD, elem_id="masthead")
        with gr.Tabs(selected=settings.tab, elem_id="tabs"):
            for tab in settings.tabs:
                importlib.import_module(f"rzoo.ui.{tab}").add_tab(offer)
    return demo.queue(max_size=MAX_WAITING_REQUESTS, api_open=False)  # no way round the queue


def _theme() -> gr.themes.Base:
    """A built-in theme, whose fonts are served from here, with enough contrast in its small print."""
    font = gr.themes.LocalFont("Source Sans Pro", weights=(400, 700))  # Gradio's file of weight 600 lacks most letters
    theme = gr.themes.Default(primary_hue="teal", radius_size="lg", font=[font, "sans-serif"])
    return theme.set(body_text_color_subdued="*neutral_500", button_primary_background_fill="*primary_700")


def launch(
    settings: DemoSettings, host: str | None = None, port: int | None = None, browser: bool = False, block: bool = True
) -> gr.Blocks:
    """Serve on loopback, unless `host` or GRADIO_SERVER_NAME (which a Space sets) says otherwise."""
    demo = build_demo(settings)
    try:
        demo.launch(
            server_name=host,
            server_port=port,
            inbrowser=browser,
            prevent_thread_lock=not block,
            theme=_theme(),
            css_paths=sorted(Path(__file__).parent.glob("*.css")),
            max_file_size=MAX_UPLOAD_BYTES,
            app_kwargs={"middleware": [Middleware(Guard)]},
            state_session_capacity=MAX_VISITORS_REMEMBERED,
            footer_links=["api"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            share=False,
            _frontend=False,  # its self-check gives up after 3 s, which loading a model on a busy machine can take
        )
    except OSError as error:
        raise InputError(f"cannot listen there; choose another --host or --port ({first_line(error)[:70]})") from error
    return demo
