"""The errors that people are meant to read."""

from typing import Literal

Reason = Literal[
    "tombstone",
    "not_utf8",
    "broken_json",
    "invalid_field",
    "too_large",
    "too_deep",
    "too_many_words",
    "wrong_language",
    "erased",
    "embedding_failed",
    "internal_error",
]


class PerchcastError(Exception):
    """A mistake that the user can put right. The message is one line, and says how."""


class Missing(PerchcastError):
    """The state holds no such transcript, topic, story, watch or node."""


class BadValue(PerchcastError, ValueError):
    """A wrong argument to the Python API. scikit-learn's tools expect a `ValueError`."""


class Unusable(PerchcastError):
    """One transcript cannot be used; the others can."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason: Reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return self.detail
