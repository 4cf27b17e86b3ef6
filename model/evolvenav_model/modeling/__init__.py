"""The torch modules: the navigator, its backbone, its scene encoder and its action heads."""
