"""Small Matplotlib steps that every plot takes."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from dmc.report.style import MISSING, MOST_LABELS, clipped


def use_axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def name_ticks(
    axis: Axis, names: Sequence[object], most: int = MOST_LABELS, length: int = 40
) -> None:
    """Label each position, or evenly spaced ones with a tick. Names are never read as math."""
    step = max(1, -(-len(names) // most))
    labels = [clipped(name, length).replace("$", r"\$") for name in names[::step]]
    axis.set_ticks(range(0, len(names), step), labels, usetex=False, parse_math=True)
    axis.set_tick_params(
        length=2 * (step > 1), labelsize="x-small" if len(labels) > 12 else "small"
    )
    if axis is axis.axes.xaxis:
        axis.set_tick_params(labelrotation=90)


def paint_cells(
    ax: Axes, values: np.ndarray, colours: str, span: tuple[float, float], label: str | None
) -> None:
    """A heatmap, with a colour bar if it has a label."""
    image = ax.imshow(
        np.clip(values, *span),
        mpl.colormaps[colours].with_extremes(bad=MISSING),
        vmin=span[0],
        vmax=span[1],
        aspect="auto",
        interpolation="nearest",  # "none" leaves the scaling to SVG viewers, and many blur it
    )
    ax.spines[:].set_visible(False)
    if label:
        # An inset leaves the axes their width, so that they line up with a plot above.
        bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0.2, 0.025, 0.6)), label=label)
        bar.ax.spines[:].set_visible(False)
        bar.ax.locator_params(nbins=5)
