"""Slow curves, written as a product with a fixed basis."""

import numpy as np
from scipy import sparse


def hats(frames: int, span: float) -> sparse.csr_array:
    """The matrix B for which each row of ``A @ B`` joins A's values by straight lines.

    B is (knots, frames), with knots at most `span` frames apart. A span up to 1 gives the identity.
    """
    knots = int(np.ceil((frames - 1) / max(span, 1))) + 1
    before, fraction = np.divmod(np.linspace(0, knots - 1, frames), 1)
    rows = np.concatenate([before, np.minimum(before + 1, knots - 1)]).astype(int)
    weights = np.concatenate([1 - fraction, fraction]).astype(np.float32)
    return sparse.csr_array((weights, (rows, np.tile(np.arange(frames), 2))), (knots, frames))
