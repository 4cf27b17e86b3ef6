"""The page. Gradio gives it tabs, filters and tables. The player runs in the browser, so that it answers at once."""

import gradio as gr
from fastapi import FastAPI

from evolvenav_frontend.api import Api
from evolvenav_frontend.markup import widget
from evolvenav_frontend.routes import STATIC, add_routes
from evolvenav_frontend.tabs import episodes_tab, history_tab, results_tab

STYLES = "".join(f'<link rel="stylesheet" href="viewer/{name}.css">' for name in ("page", "player", "lists"))
LIBRARIES = """
<link rel="stylesheet" href="viewer/pannellum/pannellum.css">
<script src="viewer/pannellum/pannellum.js"></script>
"""


class QueuelessBlocks(gr.Blocks):
    """No event uses Gradio's queue, which would still be polled each millisecond, on a core that the agent needs."""

    def run_startup_events(self) -> None:
        self.is_running = True
        self.create_limiter()


def mount_page(app: FastAPI, api_url: str) -> FastAPI:
    api = Api(api_url)
    add_routes(app, api)
    fonts = ["system-ui", "sans-serif"]  # the default ones are fetched from another host
    theme = gr.themes.Base(primary_hue="indigo", neutral_hue="slate", font=fonts, font_mono=["monospace"])
    return gr.mount_gradio_app(
        app,
        _build(api),
        "/",
        theme=theme,
        favicon_path=str(STATIC / "icon.svg"),
        show_error=False,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
    )


def _build(api: Api) -> gr.Blocks:
    with (
        QueuelessBlocks(title="EvolveNav", analytics_enabled=False, fill_width=True) as page,
        gr.Column(elem_id="page"),
    ):
        widget("masthead", "masthead", elem_id="masthead", head=STYLES)
        with gr.Tabs(elem_id="tabs"):
            with gr.Tab("Walk"):
                widget("controls", "player", head=LIBRARIES)
            for label, fill in (("Episodes", episodes_tab), ("Results", results_tab), ("History", history_tab)):
                with gr.Tab(label, elem_classes="sheet") as tab:
                    fill(api, tab)
            with gr.Tab("Import", elem_classes="sheet"):
                widget("upload", "upload_tour")
    return page
