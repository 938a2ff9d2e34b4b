"""Which encoder made a set of vectors."""

import msgspec

from perchcast.errors import PerchcastError


class ModelInfo(msgspec.Struct, frozen=True):
    """An encoder's identity. A copy under another name has the same fingerprint."""

    name: str
    fingerprint: str
    dimensions: int
    language: str

    def require(self, other: "ModelInfo") -> None:
        """Refuse vectors that do not compare with this model's."""
        if (self.fingerprint, self.language) != (other.fingerprint, other.language):
            raise PerchcastError(
                f"this state was built with {self}, not {other}; "
                f"use --model {self.name} --language {self.language}, or start a new state"
            )

    def __str__(self) -> str:
        return f"model {self.name} (weights {self.fingerprint}, language {self.language})"


def default_model(language: str) -> str:
    """The small sentence encoder that suits a language."""
    name = "all-MiniLM-L6-v2" if language == "en" else "paraphrase-multilingual-MiniLM-L12-v2"
    return f"sentence-transformers/{name}"
