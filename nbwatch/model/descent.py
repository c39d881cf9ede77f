"""Minimise a smooth, convex function with L-BFGS. Nothing here knows about documents.

See Nocedal and Wright, Numerical Optimization, algorithms 7.4 and 7.5.
"""

from collections import deque
from collections.abc import Callable

from nbwatch.model.batch import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
"""Gives the value and the gradient at a point."""

_MAX_STEPS = 100
_REMEMBERED_STEPS = 8
_SHORTEST_STEP = 1e-6
_SUFFICIENT_DECREASE = 1e-4


def minimise(objective: Objective, start: Floats, curvature: Floats, tolerance: float) -> Floats:
    """Descend until a step promises to gain less than `tolerance`.

    `curvature` is a rough guess at the diagonal of the Hessian.
    """
    point = start
    value, gradient = objective(point)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_MAX_STEPS):
        step = _newton_step(gradient, curvature, history)
        promise = -float(gradient @ step)
        if promise < tolerance:
            break
        length = 1.0
        new_value, new_gradient = objective(point + step)
        while new_value > value - _SUFFICIENT_DECREASE * length * promise:
            length /= 4
            if length < _SHORTEST_STEP:
                return point
            new_value, new_gradient = objective(point + length * step)
        step, turn = length * step, new_gradient - gradient
        history.append((step, turn, float(step @ turn)))
        point, value, gradient = point + step, new_value, new_gradient
    return point


def _newton_step(
    gradient: Floats, curvature: Floats, history: deque[tuple[Floats, Floats, float]]
) -> Floats:
    """The step to the minimum of the quadratic that agrees with how the gradient has turned."""
    direction = -gradient
    shares = []
    for step, turn, product in reversed(history):
        shares.append(step @ direction / product)
        direction -= shares[-1] * turn
    direction /= curvature
    if history:
        _, turn, product = history[-1]
        direction *= product / (turn @ (turn / curvature))
    for step, turn, product in history:
        direction += (shares.pop() - turn @ direction / product) * step
    return direction
