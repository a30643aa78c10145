"""What the chapters use to show their results: figures, players, tables and widgets.

`caption`, `listen` and `score_table` return something that shows itself when it ends a cell, is
passed to `display`, or is returned to `explore`. Importing this package sets the book's plot style.
"""

import matplotlib.style

from nmfsep.notebook.figures import caption
from nmfsep.notebook.players import listen
from nmfsep.notebook.plots import draw_factorization, draw_separation, draw_spectrogram
from nmfsep.notebook.style import COLORMAPS, COLORS, STYLE
from nmfsep.notebook.tables import score_table
from nmfsep.notebook.widgets import Control, explore

matplotlib.style.use(STYLE)

__all__ = [
    "COLORMAPS",
    "COLORS",
    "Control",
    "caption",
    "draw_factorization",
    "draw_separation",
    "draw_spectrogram",
    "explore",
    "listen",
    "score_table",
]
