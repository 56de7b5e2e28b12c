"""The page and its server."""

import importlib.util
import os
from pathlib import Path

os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")

import gradio as gr

from indexing.images import MAX_FILE_BYTES
from rzoo.ui.media import public_folder
from rzoo.ui.offer import Offer
from rzoo.ui.settings import DemoSettings

UPLOAD_LIFETIME_SECONDS = 3600
MAX_WAITING_REQUESTS = 64
TABS = ("compose", "rooms", "compare", "zoo")


def build_demo(settings: DemoSettings) -> gr.Blocks:
    offer = Offer(settings)
    gr.set_static_paths([public_folder()])
    with gr.Blocks(title="Retrieval Zoo", analytics_enabled=False, delete_cache=(600, UPLOAD_LIFETIME_SECONDS)) as demo:
        gr.HTML("<h1>Retrieval Zoo</h1>", elem_id="masthead")
        with gr.Tabs(elem_id="tabs"):
            for tab in TABS:
                if importlib.util.find_spec(f"rzoo.ui.{tab}") and tab in os.environ.get("RZOO_TABS", tab):
                    importlib.import_module(f"rzoo.ui.{tab}").add_tab(offer)
    return demo.queue(max_size=MAX_WAITING_REQUESTS)


def launch(
    settings: DemoSettings, host: str | None = None, port: int | None = None, browser: bool = False, block: bool = True
) -> gr.Blocks:
    """Serve on loopback, unless `host` or GRADIO_SERVER_NAME (which a Space sets) says otherwise."""
    demo = build_demo(settings)
    demo.launch(
        server_name=host,
        server_port=port,
        inbrowser=browser,
        prevent_thread_lock=not block,
        theme=gr.themes.Soft(primary_hue="teal"),
        css_paths=sorted(Path(__file__).parent.glob("*.css")),
        max_file_size=MAX_FILE_BYTES,
        ssr_mode=False,
    )
    return demo
