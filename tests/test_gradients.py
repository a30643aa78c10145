"""Every gradient against central differences of the cost."""

import numpy as np
import pytest
from scipy import sparse

from nmfsep import Closeness, ConcaveSparsity, Fixed, Free, Smoothness, Sparsity, Spread
from nmfsep.engine import Divergence, gradient_parts

F, T, K = 6, 7, 3


def assert_gradient_is_right(factor, terms):
    start, step = factor.value, 1e-6
    expected = np.zeros(start.shape)
    for index in np.ndindex(start.shape):
        for sign in (1, -1):
            factor.value = start.copy()
            factor.value[index] += sign * step
            expected[index] += sign * sum(term.cost() for term in terms) / (2 * step)
    factor.value = start
    negative, positive = gradient_parts(factor, terms)
    assert np.min(negative) >= 0 and np.min(positive) >= 0
    assert np.linalg.norm(positive - negative - expected) < 1e-6 * np.linalg.norm(expected)


@pytest.fixture
def draw():
    rng = np.random.default_rng(0)
    return lambda *shape: rng.uniform(0.5, 1.5, shape)


DEFORMATIONS = {
    "elementwise": ((F, K), lambda D, W: D * W),
    "one gain per bin": ((F, 1), lambda D, W: D * W),
    "one gain per phone": ((1, K), lambda D, W: W * D),
    "additive": ((F, K), lambda G, W: W + G),
    "left": ((F, F), lambda L, W: L @ W),
    "right": ((K, K), lambda R, W: W @ R),
}


@pytest.mark.parametrize("beta", [0, 0.5, 1, 1.5, 2])
@pytest.mark.parametrize("deformation", DEFORMATIONS)
def test_source_filter_model(draw, beta, deformation):
    shape, deform = DEFORMATIONS[deformation]
    D, Hex, Hphi, Wn, Hn = (Free(draw(*s)) for s in [shape, (4, T), (K, T), (F, 2), (2, T)])
    V = (draw(F, 4) @ Hex) * (deform(D, draw(F, K)) @ Hphi) + Wn @ Hn
    terms = [Divergence(draw(F, T), V, beta=beta)]
    for factor in (D, Hex, Hphi, Wn, Hn):
        assert_gradient_is_right(factor, terms)


@pytest.mark.parametrize("beta", [0, 0.5, 1, 1.5, 2])
def test_shared_factors_with_weights_scalars_and_sparse_bases(draw, beta):
    D, back, A = Free(draw(F, K)), Free(draw(F, K)), Free(draw(K, T))
    M = D * draw(F, K)
    H = A @ Fixed(sparse.csr_array(np.triu(draw(T, T))))
    terms = [
        Divergence(draw(F, T), 0.5 * (M @ H) + 0.1, beta=beta),
        Divergence(draw(F, T), (back * M) @ H + M @ A, 3.0, beta=beta),
        Sparsity(M @ H, draw(F, T)),
    ]
    for factor in (D, back, A):
        assert_gradient_is_right(factor, terms)


PENALTIES = {
    "sparsity": lambda node, draw: Sparsity(node, 2),
    "sparsity by row": lambda node, draw: Sparsity(node, draw(F, 1)),
    "log sparsity": lambda node, draw: ConcaveSparsity(node, 2, offset=draw(F, 1)),
    "root sparsity": lambda node, draw: ConcaveSparsity(node, 2, offset=1, beta=0.5),
    "spread": lambda node, draw: Spread(node, 2),
    "spread by frame": lambda node, draw: Spread(node, draw(T)),
    "continuity": lambda node, draw: Smoothness(node, 2),
    "smoothness": lambda node, draw: Smoothness(node, 2, axis=0),
    "closeness": lambda node, draw: Closeness(node, 2, target=draw(F, T)),
}


@pytest.mark.parametrize("name", PENALTIES)
def test_penalties_on_a_factor_and_on_a_product(draw, name):
    D = Free(draw(F, T))
    for node in (D, D * draw(F, T), draw(F, F) @ D):
        assert_gradient_is_right(D, [PENALTIES[name](node, draw)])


def test_a_flat_envelope_has_no_smoothness_gradient():
    negative, positive = Smoothness(Free(np.full((F, K), 3.0)), axis=0).parts()
    np.testing.assert_array_equal(negative, positive)


def test_rescaling_evades_smoothness_but_not_spread(draw):
    D, H = Free(draw(F, K)), Free(draw(K, T))
    M = D * draw(F, K)
    V, smoothness, spread = M @ H, Smoothness(M, axis=0), Spread(H)
    before = V.value, smoothness.cost(), spread.cost()
    D.value, H.value = D.value / 10, H.value * 10
    np.testing.assert_allclose(V.value, before[0])
    assert smoothness.cost() == pytest.approx(before[1] / 100)
    assert spread.cost() == pytest.approx(before[2])
