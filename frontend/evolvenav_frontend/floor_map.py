"""The top-down map."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from evolvenav_frontend.api import Json
from evolvenav_frontend.visit import Visit

AGENT, GOAL, GREY = "#6366f1", "#059669", "rgba(120,130,150,{})"
FILLS = {"room": GREY.format(0.1), "furniture": GREY.format(0.25), "stairs": GREY.format(0.4)} | {
    "wall": GREY.format(1),
    "window": "#7dd3fc",
}
STOREY_M = 1.5  # viewpoints further above or below the agent are on another storey
WEDGE_M = 1.8
HEIGHT_PX = 250
Point = Sequence[float]


def draw_map(visit: Visit) -> go.Figure:
    positions = {viewpoint["id"]: viewpoint["position"] for viewpoint in visit.building["viewpoints"]}
    here, run = positions[visit.place["id"]], visit.run
    traces = [*_plan(visit.building["plan"]), *_graph(visit.building["viewpoints"], positions, here[2])]
    if run and run.episode and run.episode["goals"]:
        reference, goals = ([positions[viewpoint] for viewpoint in run.episode[key]] for key in ("path", "goals"))
        traces.append(_lines([reference], name="reference", line={"color": GOAL, "width": 2, "dash": "dot"}))
        traces.append(_points(goals, name="goal", marker={"color": GOAL, "size": 13, "symbol": "star"}))
    if run:
        traces.append(_lines([[positions[v] for v in run.path]], name="path", line={"color": AGENT, "width": 3}))
    traces += _agent(here, visit.heading_rad)
    layout = {
        "template": "none",
        "height": HEIGHT_PX,
        "margin": dict.fromkeys("lrtb", 6),
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "scaleanchor": "x"},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"color": GREY.format(1), "size": 9, "family": "system-ui, sans-serif"},
        "legend": {"x": 0, "y": 0, "itemclick": False, "itemdoubleclick": False},
        "dragmode": "pan",
        "uirevision": visit.building["id"],
    }
    return go.Figure(traces, layout)


def _plan(shapes: list[Json]) -> list[go.Scatter]:
    traces = [
        _lines(outlines, fill="toself", fillcolor=fill, line={"width": 0})
        for kind, fill in FILLS.items()
        if (outlines := [[*s["outline"], *s["outline"][:1]] for s in shapes if s["kind"] == kind])
    ]
    rooms = [shape for shape in shapes if shape["kind"] == "room" and shape["outline"]]
    centres = [[sum(axis) / len(axis) for axis in zip(*room["outline"], strict=True)] for room in rooms]
    return [*traces, _points(centres, mode="text", text=[escape(room["label"], quote=False) for room in rooms])]


def _graph(viewpoints: list[Json], positions: dict[str, Point], height_m: float) -> list[go.Scatter]:
    """Other storeys are drawn faintly."""
    traces = []
    for on_storey, opacity in ((False, 0.12), (True, 0.55)):
        some = [v for v in viewpoints if (abs(v["position"][2] - height_m) < STOREY_M) == on_storey]
        edges = [(v["position"], positions[neighbor]) for v in some for neighbor in v["neighbors"]]
        traces.append(_lines(edges, line={"color": GREY.format(opacity / 2), "width": 1}))
        hover = {"hovertext": [v["id"] for v in some], "hoverinfo": "text"}
        traces.append(
            _points([v["position"] for v in some], marker={"color": GREY.format(opacity), "size": 4}, **hover)
        )
    return traces


def _agent(here: Point, heading_rad: float) -> list[go.Scatter]:
    """A dot, and a wedge for the way that it faces."""
    headings_rad = [heading_rad + step / 10 for step in range(-6, 7)]
    arc = [(here[0] + WEDGE_M * math.sin(h), here[1] + WEDGE_M * math.cos(h)) for h in headings_rad]
    return [
        _lines([[here, *arc]], fill="toself", fillcolor="rgba(99,102,241,0.4)", line={"width": 0}),
        _points([here], marker={"color": AGENT, "size": 10, "line": {"color": "white", "width": 1.5}}),
    ]


def _lines(lines: Iterable[Sequence[Point]], **style: Any) -> go.Scatter:
    return _points([point for line in lines for point in (*line, (math.nan, math.nan))], mode="lines", **style)


def _points(points: Sequence[Point], **style: Any) -> go.Scatter:
    defaults = {"mode": "markers", "hoverinfo": "skip", "showlegend": "name" in style}
    return go.Scatter(x=[point[0] for point in points], y=[point[1] for point in points], **defaults | style)
