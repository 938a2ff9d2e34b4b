"""Series whose labels come and go."""

from collections.abc import Iterable, Mapping
from typing import Any

from prometheus_client.core import Metric

LABEL_CHARACTERS = 160


def added(
    counts: dict[Any, float], keys: Iterable[Any], gains: Iterable[tuple[Any, float]]
) -> dict[Any, float]:
    """Counts for exactly these keys. Each starts at 0: a series that starts at 1 shows no increase."""
    counts = {key: counts.get(key, 0) for key in keys}
    for key, gain in gains:
        if key in counts:
            counts[key] += gain
    return counts


def family(kind: Any, name: str, text: str, labels: str, values: Mapping[Any, float]) -> Metric:
    """A key of `values` is a label's value or, for several labels, a tuple of them."""
    made = kind(f"perchcast_{name}", text, labels=labels.split())
    for key, value in values.items():
        parts = key if isinstance(key, tuple) else [key]
        made.add_metric([str(part)[:LABEL_CHARACTERS] for part in parts], value)
    return made
