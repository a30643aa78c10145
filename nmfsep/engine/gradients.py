"""The chain rule, applied apart to the negative and positive parts of the gradient."""

from collections.abc import Sequence

from nmfsep.engine.expressions import Node, Operation, Part, is_number
from nmfsep.engine.penalties import Penalty


def gradient_parts(factor: Node, terms: Sequence[Penalty]) -> tuple[Part, Part]:
    """The negative and positive parts of the cost's gradient for one factor, or any other node.

    Each term's two parts are pulled back through the formula, from the top down to the factor.
    """
    parts: dict[Node, tuple[Part, Part]] = {}

    def receive(node: Node, negative: Part, positive: Part) -> None:
        earlier = parts.get(node, (0.0, 0.0))
        parts[node] = _add(earlier[0], negative), _add(earlier[1], positive)

    for term in terms:
        if factor in term.node.below:
            receive(term.node, *term.parts())
    # The youngest node has already heard from everything that is built on it.
    while (node := max(parts, key=lambda node: node.birth)) is not factor:
        assert isinstance(node, Operation)
        above = parts.pop(node)
        for side, operand in enumerate(node.operands):
            if factor in operand.below:
                receive(operand, *(Z if is_number(Z, 0) else node.pull(Z, side) for Z in above))
    return parts[factor]


def _add(a: Part, b: Part) -> Part:
    return b if is_number(a, 0) else a if is_number(b, 0) else a + b
