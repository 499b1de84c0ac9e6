"""The chart of the performance page."""

import matplotlib
import numpy as np
from matplotlib.figure import Figure

COLOURS = "#1f6fb2", "#8fbbdf", "#e08a1e"


def draw(path, names, series):
    """One group of bars for each name. `series` maps a label to seconds, ours first."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lof", "font.size": 9})
    figure = Figure(figsize=(7.5, 1 + 0.6 * len(names)), layout="constrained")
    axes = figure.subplots()
    positions = np.arange(len(names))
    for index, (label, times) in enumerate(series.items()):
        bars = axes.barh(positions + 0.27 * (index - 1), times, 0.25, color=COLOURS[index])
        bars.set_label(label)
        axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set_yticks(positions, names)
    axes.invert_yaxis()
    axes.set_xlabel("seconds (shorter is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(series), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
