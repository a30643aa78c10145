"""Write a non-negative model as its formula, and fit it.

>>> W, H = Free(shape=(513, 8)), Free(shape=(8, 200))
>>> costs = fit((X, W @ H), penalties=[Sparsity(H, 0.1)], beta=1)  # doctest: +SKIP

Matrices are (features, frames). ``@`` is the matrix product; ``*`` and ``+`` are elementwise.
"""

from nmfsep.engine.divergence import Divergence, divergence
from nmfsep.engine.expressions import Fixed, Free, Node
from nmfsep.engine.fitting import fit
from nmfsep.engine.gradients import gradient_parts
from nmfsep.engine.likeness import Agreement, Closeness, Correlation, Cosine, Decorrelation
from nmfsep.engine.lognormal import LogNormal
from nmfsep.engine.penalties import (
    ConcaveSparsity,
    Penalty,
    RatioSmoothness,
    Smoothness,
    Sparsity,
    Spread,
)

__all__ = [
    "Agreement",
    "Closeness",
    "ConcaveSparsity",
    "Correlation",
    "Cosine",
    "Decorrelation",
    "Divergence",
    "Fixed",
    "Free",
    "LogNormal",
    "Node",
    "Penalty",
    "RatioSmoothness",
    "Smoothness",
    "Sparsity",
    "Spread",
    "divergence",
    "fit",
    "gradient_parts",
]
