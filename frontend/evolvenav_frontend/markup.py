"""The page's own HTML. Jinja escapes every value."""

from typing import Any

import gradio as gr
from jinja2 import Environment, PackageLoader, StrictUndefined

TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
# Values reach the API unchecked by Gradio, whose copy of a dropdown's choices is lost when the server restarts.
PRIVATE: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "queue": False,
    "preprocess": False,
    "trigger_mode": "always_last",
}


def render(template: str, **values: Any) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(values)


def widget(script: str, template: str = "", **options: Any) -> gr.HTML:
    """HTML that `static/SCRIPT.js` brings to life. With a template, it never changes; without, it shows its value."""
    return gr.HTML(
        html_template=render(template) if template else "${value}",
        js_on_load=f"import(new URL('viewer/{script}.js', document.baseURI)).then(m => m.attach(element, trigger))",
        apply_default_css=False,
        **options,
    )
