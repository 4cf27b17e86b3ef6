"""The page's layout, and what each control does."""

from typing import Any

import gradio as gr
from fastapi import FastAPI

from evolvenav_frontend.actions import Actions
from evolvenav_frontend.api import Api, ApiError
from evolvenav_frontend.episode_browser import ANYWHERE, EpisodeBrowser
from evolvenav_frontend.screen import PRIVATE, Screen
from evolvenav_frontend.viewer import STATIC, add_viewer_routes, create_viewer

TITLE = "<h1>EvolveNav</h1><p>An LLM agent follows your instruction, and says what it heads for.</p>"
EXAMPLES = ("Go to the kitchen.", "Find the bathroom.", "Take me to the dining table.", "Turn around and stop.")
WITH_HEADING = "(visit, text) => [visit, text, evolvenav.heading()]"


def mount_page(app: FastAPI, api_url: str) -> FastAPI:
    api = Api(api_url)
    add_viewer_routes(app, api)
    fonts = ["system-ui", "sans-serif"]  # the default ones are fetched from another host
    theme = gr.themes.Base(primary_hue="indigo", neutral_hue="slate", font=fonts, font_mono=["monospace"])
    return gr.mount_gradio_app(
        app,
        _build(api),
        "/",
        theme=theme,
        css_paths=STATIC / "page.css",
        favicon_path=str(STATIC / "icon.svg"),
        show_error=False,
        max_file_size=1,  # the page takes no uploads
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
    )


def _build(api: Api) -> gr.Blocks:
    with gr.Blocks(title="EvolveNav", analytics_enabled=False, fill_width=True) as page:
        with gr.Row(elem_id="top"):
            gr.HTML(TITLE, elem_id="title", apply_default_css=False, scale=4)
            building = gr.Dropdown(
                label="Building", container=False, allow_custom_value=True, interactive=True, scale=0, min_width=200
            )
        with gr.Row(elem_id="main"):
            with gr.Column(scale=13, min_width=340):
                viewer = create_viewer()
                with gr.Row(equal_height=True):
                    instruction = gr.Textbox(
                        label="Instruction", placeholder="Where should the agent go?", container=False, max_lines=3
                    )
                    walk = gr.Button("Walk", variant="primary", scale=0, min_width=90)
                    halt = gr.Button("Halt", scale=0, min_width=70)
                    reset = gr.Button("Reset", scale=0, min_width=70)
                with gr.Row(elem_id="examples"):
                    examples = [gr.Button(text, size="sm", scale=0, min_width=0) for text in EXAMPLES]
            with gr.Column(scale=7, min_width=320):
                plot = gr.Plot(show_label=False, elem_id="map")
                transcript = gr.HTML(elem_id="transcript", apply_default_css=False, js_on_load=None)
        browser = EpisodeBrowser(api)
        heading = gr.Number(visible=False)

        screen, actions = Screen(viewer, plot, transcript, building), Actions(api)
        screen.on([page.load], actions.arrive)
        screen.on([building.input, reset.click], actions.enter, building)
        screen.on([viewer.select], actions.stroll)
        screen.on([halt.click], actions.halt)
        screen.on([walk.click, instruction.submit], actions.follow, instruction, heading, js=WITH_HEADING)
        for example in examples:
            screen.on([example.click], actions.follow, example, heading, js=WITH_HEADING)
        screen.on([browser.table.select], actions.run_episode, browser.split)

        async def choices() -> Any:
            try:
                ids = [entry["id"] for entry in await api.get("buildings")]
                splits = [f"{entry['dataset']} {entry['split']}" for entry in await api.get("splits")]
            except ApiError:
                return gr.skip()  # arriving meets the same fault, and reports it
            return gr.Dropdown(ids), gr.Dropdown([ANYWHERE, *ids], value=ANYWHERE), gr.Dropdown(splits, value=splits[0])

        page.load(choices, None, [building, browser.building, browser.split], **PRIVATE)
    return page
