"""The Gradio page. It knows the backend through HTTP alone."""
