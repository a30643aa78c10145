"""The one loop that fits every model."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from nmfsep.engine.divergence import Divergence
from nmfsep.engine.expressions import Factor, Free, Node, Sum, is_count
from nmfsep.engine.least_squares import LeastSquaresUpdate, is_least_squares
from nmfsep.engine.lognormal import Coordinates, NewtonStepper
from nmfsep.engine.penalties import Penalty
from nmfsep.engine.updates import UPDATES, Stepper, TextbookUpdate
from nmfsep.errors import InputError

Equation = tuple[ArrayLike, Node] | tuple[ArrayLike, Node, float]
Callback = Callable[[int, float], object]

PATIENCE = 10  # iterations over which progress is compared with the tolerance


def fit(
    *equations: Equation,
    penalties: Sequence[Penalty] = (),
    beta: float = 1,
    iterations: int = 200,
    tolerance: float = 1e-4,
    update: str = "fast",
    exponent: float | None = None,
    order: Sequence[Free | Sequence[Free]] | None = None,
    seed: int | np.random.Generator | None = 0,
    callback: Callback | None = None,
) -> np.ndarray:
    """Fit the free factors of a model. Read the result from each factor's ``value``.

    A second call carries on from those values.

    Parameters
    ----------
    *equations
        Each is ``(X, model)`` or ``(X, model, weight)``; models may share factors.
        Every factor becomes float32 if every X is, and float64 otherwise.
    penalties
        Added to the equations' divergences to make the cost.
    beta
        From 0 to 2: 0 is Itakura-Saito, 1 Kullback-Leibler, 2 Euclidean.
    iterations
        The most iterations to make.
    tolerance
        Stop once ten iterations lower the cost by less than this fraction. 0 never stops early.
    update
        ``"textbook"`` is the multiplicative update with the exponent that guarantees descent.
        ``"fast"`` makes three bolder sweeps per iteration; if they raise the cost, it undoes
        them and makes a textbook one. For a lone ``W @ H`` at beta = 2, with no zeros and no
        `order`, it makes six sweeps of least squares instead, and drops any that raises the cost.
    exponent
        Replaces the textbook update's exponent, and with it the guarantee.
    order
        The factors to update, in turn; by default all, from left to right. Factors in a tuple
        step together, which saves time and is safe when no product or penalty joins them.
    seed
        Draws the start of each ``Free(shape=...)``.
    callback
        Called as ``callback(iteration, cost)`` after each iteration. A true result stops.

    Returns
    -------
    costs : ndarray
        The cost at the start, then after each iteration.
    """
    if not equations or not all(map(_is_equation, equations)):
        raise InputError("give each equation as a pair of data and model: fit((X, W @ H))")
    if update not in UPDATES:
        raise InputError(f"update must be 'fast' or 'textbook', not {update!r}")
    if not is_count(iterations, least=0):
        raise InputError(f"iterations must be a whole number, 0 or more, not {iterations!r}")
    if not isinstance(tolerance, Real) or (exponent is not None and exponent <= 0):
        raise InputError("tolerance must be a number, and exponent a positive one")
    if isinstance(penalties, Penalty) or isinstance(order, Node):
        raise InputError("penalties and order are lists, even of one item")
    _keep_memory_warm()
    divergences = [Divergence(*equation, beta=beta) for equation in equations]
    terms = [*divergences, *penalties]
    free = _prepare(divergences, penalties, np.random.default_rng(seed))
    groups = [[g] if isinstance(g, Node) else g for g in (free if order is None else order)]
    if not all(factor in free for group in groups for factor in group):
        raise InputError("order may list only the model's free factors")
    rule: LeastSquaresUpdate | TextbookUpdate
    if update == "fast" and order is None and is_least_squares(terms, free):
        rule = LeastSquaresUpdate(divergences[0], *free)
    else:
        steppers = [[_stepper(factor, terms, exponent) for factor in group] for group in groups]
        rule = UPDATES[update](steppers, terms)

    costs = [rule.cost()]
    for iteration in range(1, iterations + 1):
        costs.append(cost := rule.iterate(costs[-1]))
        if callback and callback(iteration, cost):
            break
        if iteration >= PATIENCE and abs(costs[-1 - PATIENCE] - cost) < tolerance * abs(cost):
            break
    return np.array(costs)


def _stepper(factor: Free, terms: Sequence[Penalty], exponent: float | None) -> Stepper:
    if isinstance(factor, Coordinates):
        return NewtonStepper(factor, terms)
    return Stepper(factor, terms, exponent)


def _is_equation(item: object) -> bool:
    return isinstance(item, tuple) and len(item) in (2, 3) and isinstance(item[1], Node)


def _keep_memory_warm() -> None:
    """Once glibc has freed a block this large, it recycles our temporary arrays.

    Otherwise it asks the system for fresh pages at each step, which takes longer than the sums.
    """
    np.empty(31 * 2**20, np.uint8)


def _prepare(
    divergences: Sequence[Divergence], penalties: Sequence[Penalty], rng: np.random.Generator
) -> list[Free]:
    """Give every factor a value of the data's type, and return the free ones."""
    modelled = set().union(*(term.node.below for term in divergences))
    if any(penalty.node.below.isdisjoint(modelled) for penalty in penalties):
        raise InputError("a penalty is on a factor that no equation uses")
    dtype = np.result_type(*(term.X for term in divergences))
    for term in divergences:
        summands = list(_summands(term.node))
        for summand in summands:
            blank = [factor for factor in _factors(summand) if factor.matrix is None]
            for factor in blank:
                factor.value = rng.uniform(0.1, 1, factor.shape) ** 2
            if blank:  # start at the data's level, so that its units do not matter
                blank[-1].value = blank[-1].value * (
                    term.level / len(summands) / (summand.value.mean() or 1)
                )
    nodes = [term.node for term in (*divergences, *penalties)]
    for factor in {factor for node in nodes for factor in _factors(node)}:
        factor.matrix = factor.value.astype(dtype)
    return free_factors(*nodes)


def free_factors(*nodes: Node) -> list[Free]:
    """The free factors in some formulas, each once, from left to right."""
    factors = dict.fromkeys(factor for node in nodes for factor in _factors(node))
    return [factor for factor in factors if isinstance(factor, Free)]


def _summands(node: Node) -> Iterator[Node]:
    if isinstance(node, Sum):
        for operand in node.operands:
            yield from _summands(operand)
    else:
        yield node


def _factors(node: Node) -> Iterator[Factor]:
    if isinstance(node, Factor):
        yield node
    for operand in node.operands:
        yield from _factors(operand)
