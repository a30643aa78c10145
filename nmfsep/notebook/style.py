"""One look for every figure, and one colour for each thing that the book keeps returning to."""

from typing import Any

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.rcsetup import cycler

# CSS names, so that an equation can say \textcolor{royalblue}{W} on the site and in JupyterLab.
COLORS = {
    "speech": "royalblue",
    "noise": "chocolate",
    "excitation": "mediumseagreen",
    "filter": "purple",
    "mixture": "dimgray",
}

# Darker is always louder, whether or not the reader can tell the hues apart.
COLORMAPS = {
    name: LinearSegmentedColormap.from_list(name, [(0, "white"), (0.6, color), (1, "black")])
    for name, color in COLORS.items()
}

# A phone shrinks a figure to about 3.5 inches: hence narrow figures and large type.
STYLE: dict[Any, Any] = {
    "figure.figsize": (6, 3),
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=list(COLORS.values())),
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "image.cmap": "gray_r",
}
