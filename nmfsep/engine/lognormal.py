"""A gain that can move only along given directions, under a Gaussian prior (chapter 10)."""

from collections.abc import Sequence

import numpy as np

from nmfsep.engine.expressions import Free, Operation, Part
from nmfsep.engine.gradients import gradient_parts
from nmfsep.engine.penalties import Penalty
from nmfsep.engine.updates import Stepper

MOST_HALVINGS = 20


class LogNormal(Operation):
    """The matrix ``exp(directions @ z)``. Fit it with its `prior` among the penalties.

    `directions` is (rows, columns, count), of either sign. The free factor `z` is a column that
    starts at 0, and `prior` charges ``weight / 2 * sum(z**2)``.
    """

    def __init__(self, directions: np.ndarray, weight: float = 1.0) -> None:
        self.directions = directions.reshape(-1, directions.shape[2])
        self.z = Coordinates(self)
        self.prior = Gaussian(self.z, weight)
        super().__init__(directions.shape[:2], self.z)

    def combine(self, z: np.ndarray) -> np.ndarray:
        return np.exp(self.directions @ z, dtype=z.dtype).reshape(self.shape)


class Coordinates(Free):
    """The one kind of factor that may be negative, so that no multiplicative update can fit it."""

    def __init__(self, gain: LogNormal) -> None:
        super().__init__(np.zeros((gain.directions.shape[1], 1)))
        self.gain = gain


class Gaussian(Penalty):
    """Minus the log of a standard normal density, up to a constant."""

    def measure(self, z: np.ndarray) -> Part:
        return z**2 / 2


class NewtonStepper(Stepper):
    """Moves z by least squares, to where the gain is nearest to its multiplicative update."""

    def __init__(self, factor: Coordinates, terms: Sequence[Penalty]) -> None:
        self.factor, self.gain, self.previous = factor, factor.gain, factor.value
        self.terms = [term for term in terms if factor in term.node.below]

    def safe(self) -> np.ndarray:
        """The step is halved until the cost does not rise."""
        start, step, cost = self.factor.value, self.step(), self._cost()
        self.previous = start
        for halvings in range(MOST_HALVINGS):
            self.factor.matrix = start + step / 2**halvings
            if self._cost() <= cost:
                self.previous = self.factor.value
                break
        self.factor.matrix = start
        return self.previous

    def bold(self, lift: float) -> np.ndarray:
        return self.factor.value + self.step()

    def coast(self, momentum: float) -> None:
        z = self.factor.value
        self.factor.matrix, self.previous = z + momentum * (z - self.previous), z

    def step(self) -> np.ndarray:
        """Newton's step, with the mean of the gradient's two parts for the curvature."""
        D, U, z = self.gain.value, self.gain.directions, self.factor.value
        weight = self.gain.prior.weight
        # Times D, the parts are those for log D.
        N, P = ((D * part).reshape(-1, 1) for part in gradient_parts(self.gain, self.terms))
        slope = U.T @ (P - N) + weight * z
        curvature = U.T @ ((P + N) / 2 * U) + weight * np.eye(len(z))
        return -np.linalg.solve(curvature, slope).astype(z.dtype)

    def _cost(self) -> float:
        return sum(term.cost() for term in self.terms)
