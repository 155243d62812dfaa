"""What users read: errors for bad arguments, and short forms of lists and numbers."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # HTML classes, without which a name with dollar signs becomes a formula


def check_choice(name: str, value: Any, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} is unknown. Choose one of: {', '.join(choices)}.")


def check_count(name: str, value: Any, least: int = 1, most: float = np.inf) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
        limits = f"of at least {least}" if most == np.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {limits}, not {value!r}.")


def check_number(name: str, value: Any, least: float, most: float, *, above: bool = False) -> None:
    if not (isinstance(value, Real) and least <= float(value) <= most) or (above and value == least):
        limits = f"above {least} and at most {most}" if above else f"from {least} to {most}"
        raise ValueError(f"{name} must be a number {limits}, not {value!r}.")


def refuse_infinity(features: Any) -> None:
    """Raise an error if any features are named."""
    if len(features):
        raise ValueError(
            f"X holds infinity in {some(features)}. Replace it with a number, or with NaN to have it count as missing."
        )


def some(items: Iterable[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    items = [item.item() if isinstance(item, np.generic) else item for item in items]
    return ", ".join(map(repr, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")


def brief(number: float) -> str:
    """Three digits, or as many as stand before the point."""
    if abs(number) >= 99.95:
        return f"{number:,.0f}"
    return f"{number:.3f}" if number == 0 or 0.01 <= abs(number) <= 1 else f"{number:#.3g}"
