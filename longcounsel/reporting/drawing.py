"""The style of the plots, and their embedding in the page. Plots contain no text from a user or a model."""

import base64
import io
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.figure import Figure

P = ParamSpec("P")
TEXT_COLOR = "#1d2733"
GREY = "#5f6b79"
GRID_COLOR = "#e6eaef"
BLUE = "#2563a8"
GREEN = "#1f8a63"
RED = "#c8452f"
AMBER = "#c98a12"
_CSS_PIXELS_PER_INCH = 96
_LABEL_SIZE_RATIO = 0.045
"""The approximate size of a short label, as a fraction of its axes."""
_STYLE: Any = {
    "font.size": 10,
    "text.color": TEXT_COLOR,
    "axes.edgecolor": "#c4ccd6",
    "axes.labelcolor": GREY,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID_COLOR,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.major.size": 0,
    "xtick.major.size": 0,
    "legend.frameon": False,
    "legend.columnspacing": 0.8,
    "legend.handletextpad": 0.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "longcounsel",
}


@dataclass(frozen=True)
class PlotPanel:
    """One image of a figure. A figure's panels wrap in a narrow window, so that their text stays legible."""

    data_uri: str
    title: str
    width: int
    """In CSS pixels, as is `height`."""
    height: int


def render_panels(draw: Callable[P, Iterable[Any]]) -> Callable[P, list[PlotPanel]]:
    """Wrap `draw`, which yields results of `create_axes`, so that it returns each one as an SVG image."""

    @wraps(draw)
    def render_plot(*args: P.args, **kwargs: P.kwargs) -> list[PlotPanel]:
        with matplotlib.rc_context(_STYLE):
            return list(map(_render_panel, draw(*args, **kwargs)))

    return render_plot


def _render_panel(axes: Any) -> PlotPanel:
    svg_buffer = io.BytesIO()
    axes.figure.savefig(svg_buffer, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    width, height = (round(inches * _CSS_PIXELS_PER_INCH) for inches in axes.figure.get_size_inches())
    data_uri = "data:image/svg+xml;base64," + base64.b64encode(svg_buffer.getvalue()).decode()
    return PlotPanel(data_uri, axes.get_title("left"), width, height)


def create_axes(width: float, height: float, **properties: Any) -> Any:
    """Return the only axes of a new figure of `width` by `height` inches, with Matplotlib's axes `properties`."""
    axes = Figure((width, height), layout="constrained").subplots()
    axes.set(**properties)
    return axes


def draw_interval(
    axes: Any, row: float, value: float | None, low: float | None, high: float | None, **style: Any
) -> None:
    """Draw a point at `value` and a line from `low` to `high` on `axes`, omitting either if it is None.

    `row` is the y coordinate. `style` holds Matplotlib's options for the point, and must include `color`.
    """
    if low is not None:
        axes.plot([low, high], [row, row], color=style["color"], linewidth=1.4)
    if value is not None:
        axes.plot(value, row, linestyle="", **{"marker": "o", "markersize": 5} | style)


def label_points(axes: Any, points: Sequence[tuple[Any, Any]], labels: Sequence[str]) -> None:
    """Write each of `labels` beside its entry in `points` on `axes`. Points that nearly coincide share one label."""
    tolerances = np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1) * _LABEL_SIZE_RATIO
    labels_by_anchor: dict[tuple[Any, Any], list[str]] = {}
    for point, label in zip(points, labels, strict=True):
        nearby = (anchor for anchor in labels_by_anchor if (np.abs(np.subtract(anchor, point)) < tolerances).all())
        labels_by_anchor.setdefault(next(nearby, point), []).append(label)
    for anchor, group in labels_by_anchor.items():
        text = textwrap.fill(" ".join(group), 8)
        axes.annotate(text, anchor, (6, 0), textcoords="offset points", va="center", fontweight="bold")


def set_row_labels(axes: Any, labels: Sequence[str]) -> None:
    """Label the rows of `axes` with `labels`, from top to bottom."""
    axes.set_yticks(range(len(labels)), [label.replace("_", " ") for label in labels], color=TEXT_COLOR)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
