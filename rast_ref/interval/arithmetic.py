"""Intervals that remember how they depend on the parameters (affine arithmetic).

A plain interval forgets where its width came from, so x - x is twice as wide as x. Here a value is

    centre + sum(u[k] * moves[k]) + e,    with |e| <= slack,

where u[k], from -1 to 1, says where parameter k lies in its range. Sums are exact. Products and functions keep their
first-order part, and put the rest in the slack, which therefore shrinks with the square of the ranges.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

# Each operation pads its slack by this share of its terms. NumPy errs by 4 last places at most.
ROUNDING = 16 * 2.0**-53
Values = Any  # a number or an array, real or complex
HELP = (
    "write the mapping with + - * / **, .real, .imag and NumPy's conj, exp, log, sqrt, sin, cos, tan and radians; "
    "without the math module, branches, or updates of an array in place"
)


class Interval:
    """Real or complex values, as arrays that broadcast. Arithmetic and NumPy's functions give enclosures.

    Where the result has no bound, as in a division by a range that holds 0, `radius` is not finite.

    >>> x, y = Interval.parameters([2.0, 0.0], half=[0.5, 0.1])
    >>> [round(float(end), 3) for end in (x * np.cos(y) - x).bounds]
    [-0.013, 0.013]
    """

    def __init__(self, centre: Values, moves: Mapping[int, Values], slack: Values = 0.0, box: Values = None) -> None:
        self.centre, self.moves, self.slack = centre, moves, slack
        self._box = box  # if given, the values meant are centre[box], and so on: work on parameters is done once a box
        self.radius = sum(map(abs, moves.values()), slack)  # no value is further from the centre
        self._magnitude = abs(centre)

    @staticmethod
    def parameters(centres: ArrayLike, half: ArrayLike, box: Values = None) -> list["Interval"]:
        """Give one independent interval, `centres[k] +- half[k]`, for each k. `centres[k]` may be an array."""
        sides = zip(np.asarray(centres, float), np.asarray(half, float), strict=True)
        return [Interval(centre, {k: side} if side.any() else {}, box=box) for k, (centre, side) in enumerate(sides)]

    @staticmethod
    def of(value: "Interval | ArrayLike") -> "Interval":
        """Give a number or an array as an interval of no width."""
        if not isinstance(value, Interval):
            return Interval(np.asarray(value, complex if np.iscomplexobj(value) else float), {})
        if value._box is None:
            return value

        def spread(values: Values) -> Values:
            return values.take(value._box) if np.ndim(values) else values

        return Interval(spread(value.centre), {k: spread(move) for k, move in value.moves.items()}, spread(value.slack))

    @property
    def bounds(self) -> tuple[Values, Values]:
        """The least and the greatest value of a real interval."""
        self._require_real("bounds")
        spread = Interval.of(self)
        radius = spread.radius + ROUNDING * spread._largest
        return spread.centre - radius, spread.centre + radius

    @property
    def real(self) -> "Interval":
        return self._part(np.real)

    @property
    def imag(self) -> "Interval":
        return self._part(np.imag)

    def conjugate(self) -> "Interval":
        return self._part(np.conj)

    def __neg__(self) -> "Interval":
        return self._part(np.negative)

    def __add__(self, other: Values) -> "Interval":
        a, b, box = self._beside(other)
        slack = a.slack + b.slack + ROUNDING * (a._largest + b._largest)
        return Interval(a.centre + b.centre, _added(a.moves, b.moves), slack, box)

    def __mul__(self, other: Values) -> "Interval":
        """(a + da)(b + db) = ab + b da + a db + da db, and the last term is at most the product of the radii."""
        a, b, box = self._beside(other)
        slack = a._magnitude * b.slack + b._magnitude * a.slack + a.radius * b.radius
        moves = _added(_scaled(a.moves, b.centre), _scaled(b.moves, a.centre))
        return Interval(a.centre * b.centre, moves, slack + ROUNDING * a._largest * b._largest, box)

    def __sub__(self, other: Values) -> "Interval":
        return self + -_lazily(other)

    def __rsub__(self, other: Values) -> "Interval":
        return -self + _lazily(other)

    def __truediv__(self, other: Values) -> "Interval":
        return self * _lazily(other).reciprocal()

    def __rtruediv__(self, other: Values) -> "Interval":
        return self.reciprocal() * _lazily(other)

    def __pow__(self, power: Values) -> "Interval":
        if not (isinstance(power, Real) and float(power).is_integer()):
            return (self.log() * _lazily(power)).exp()
        whole = int(float(power))
        if whole < 0:
            return self.reciprocal() ** -whole
        if whole < 2:
            return self if whole else Interval(np.ones_like(self.centre), {}, box=self._box)
        root = self ** (whole // 2)
        return root * root * self if whole % 2 else root * root

    def __rpow__(self, base: Values) -> "Interval":
        return Interval.of(base) ** self

    __radd__, __rmul__, conj = __add__, __mul__, conjugate

    def reciprocal(self) -> "Interval":
        """1 / (c + d) = 1 / c - d / c^2 + d^2 / (c^2 (c + d))."""
        value = 1 / self.centre
        return self._function(value, -value * value, (self.radius / self._magnitude) ** 2 / self._least)

    def sqrt(self) -> "Interval":
        """sqrt(c + d) = sqrt(c) + d / (2 sqrt(c)) - (sqrt(c + d) - sqrt(c))^2 / (2 sqrt(c)), worst at the low end."""
        self._require_real("sqrt")
        value = np.sqrt(self.centre)
        drop = self.radius / (value + np.sqrt(self._least))
        return self._function(value, 0.5 / value, drop * drop / (2 * value) / (self._least > 0))

    # For the others, Taylor's remainder is at most radius^2 / 2 times the largest second derivative.

    def exp(self) -> "Interval":
        value = np.exp(self.centre)
        return self._function(value, value, abs(value) * np.exp(self.real.radius) * self.radius**2 / 2)

    def log(self) -> "Interval":
        self._require_real("log")
        return self._function(np.log(self.centre), 1 / self.centre, (self.radius / self._least) ** 2 / 2)

    def sin(self) -> "Interval":
        return self._wave(np.sin(self.centre), np.cos(self.centre))

    def cos(self) -> "Interval":
        return self._wave(np.cos(self.centre), -np.sin(self.centre))

    def tan(self) -> "Interval":
        return self.sin() / self.cos()

    def square(self) -> "Interval":
        return self * self

    def radians(self) -> "Interval":
        return self * (np.pi / 180)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Values, **options: Any) -> "Interval":
        """Let `np.cos(interval)` and `array * interval` come here."""
        operators = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "power": "pow"}
        operator = (operators | {"negative": "neg"}).get(ufunc.__name__)
        operation = getattr(_lazily(inputs[0]), f"__{operator}__" if operator else ufunc.__name__, None)
        if operation is None or method != "__call__" or options:
            raise TypeError(f"an Interval does not support this use of np.{ufunc.__name__}: {HELP}")
        result: Interval = operation(*inputs[1:])
        return result

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"an Interval stands for many values, so it cannot be compared or converted: {HELP}")

    __bool__ = __float__ = __array__ = __abs__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse

    def __repr__(self) -> str:
        return f"<Interval {self.centre} +- {self.radius}>"

    @property
    def _is_single(self) -> bool:
        return not (np.ndim(self.centre) or np.ndim(self.radius))

    @property
    def _largest(self) -> Values:
        return self._magnitude + self.radius

    @property
    def _least(self) -> Values:
        """No value is nearer to 0."""
        return np.maximum(self._magnitude - self.radius - ROUNDING * self._largest, 0)

    def _beside(self, other: Values) -> tuple["Interval", "Interval", Values]:
        """Give two operands that broadcast, and the `box` of their result."""
        a, b = self, _lazily(other)
        if a._box is b._box or (b._box is None and b._is_single):
            return a, b, a._box
        if a._box is None and a._is_single:
            return a, b, b._box
        return Interval.of(a), Interval.of(b), None

    def _part(self, exact: Any) -> "Interval":
        """Apply a linear map that rounds nothing and lengthens nothing."""
        return Interval(exact(self.centre), {k: exact(move) for k, move in self.moves.items()}, self.slack, self._box)

    def _function(self, value: Values, slope: Values, remainder: Values) -> "Interval":
        """Enclose f(centre + d) = value + slope d + r, where |r| <= remainder."""
        steepness = abs(slope)
        rounding = ROUNDING * (abs(value) + steepness * self.radius + remainder)
        return Interval(value, _scaled(self.moves, slope), steepness * self.slack + remainder + rounding, self._box)

    def _wave(self, value: Values, slope: Values) -> "Interval":
        self._require_real("sin or cos")
        return self._function(value, slope, np.minimum(abs(value) + self.radius, 1) * self.radius**2 / 2)

    def _require_real(self, name: str) -> None:
        if np.iscomplexobj(self.centre):
            raise TypeError(f"a complex Interval has no {name}: take .real or .imag first")


def _lazily(value: Values) -> Interval:
    return value if isinstance(value, Interval) else Interval.of(value)


def _scaled(moves: Mapping[int, Values], factor: Values) -> dict[int, Values]:
    return {k: move * factor for k, move in moves.items()}


def _added(a: Mapping[int, Values], b: Mapping[int, Values]) -> dict[int, Values]:
    return {**a, **{k: a[k] + move if k in a else move for k, move in b.items()}}
