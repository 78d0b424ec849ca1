"""Token and cost figures as floating-point programs write them, and their exact totals."""

import sys
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeVar

import msgspec

from ledger.core.canonical import MAX_INTEGER
from ledger.core.decimals import exact, format_ratio
from ledger.core.facts import Facts

N = TypeVar("N", int, Fraction)

_TOLERANCE = Fraction(1, 10**9)


def finite(value: float | None) -> float | None:
    """`value`, or None if it is NaN or beyond the range of a double."""
    return value if value is not None and abs(value) <= sys.float_info.max else None


def ratio(value: float | None) -> Fraction | None:
    return None if (number := finite(value)) is None else exact(number)


def close(stated: Fraction | int | None, computed: Fraction | int | None) -> bool:
    """Whether two figures differ by no more than floating-point sums do. None agrees only with None."""
    if stated is None or computed is None:
        return stated is computed
    return abs(Fraction(stated) - computed) <= _TOLERANCE * max(1, computed, -computed)


def shown(value: Fraction | int | None) -> str:
    return "null" if value is None else format_ratio(Fraction(value))


class Usage(msgspec.Struct, frozen=True):
    """None stands for a figure that nothing reported. Input tokens include the cached ones."""

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: Fraction | None = None

    @classmethod
    def from_figures(
        cls, prompt: float | None, cached: float | None, output: float | None, cost: float | None
    ) -> "Usage":
        return cls(_whole(prompt), _whole(cached), _whole(output), ratio(cost))

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        listed = list(parts)
        return cls(
            _sum(part.input_tokens for part in listed),
            _sum(part.cached_tokens for part in listed),
            _sum(part.output_tokens for part in listed),
            _sum(part.cost_usd for part in listed),
        )

    def facts(self) -> Facts:
        cost = {} if self.cost_usd is None else {"USD": format_ratio(self.cost_usd)}
        return Facts(input_tokens=self.input_tokens, output_tokens=self.output_tokens, cost=cost)


def _sum(values: Iterable[N | None]) -> N | None:
    known = [value for value in values if value is not None]
    return sum(known[1:], known[0]) if known else None


def _whole(value: float | None) -> int | None:
    return int(value) if value is not None and abs(value) <= MAX_INTEGER and value == int(value) else None
