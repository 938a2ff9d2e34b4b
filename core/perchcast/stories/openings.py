"""How much a sentence reads like the opening line of a news report, by logistic regression."""

import math
import zlib
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex

from perchcast.fitted import arrays
from perchcast.text.frequencies import COMMON, RARE, zipf_frequencies
from perchcast.text.tokens import folded

SLOTS = 2**14
OTHER_LANGUAGES = "any"
"""Its model knows no words, only their shapes and how common they are."""

_TOKEN = regex.compile(r"[\w'’]+|[,:;?!\"“”…]")


def opening_probability(sentence: str, language: str) -> float:
    """High for a sentence that says what happened, and low for talk, opinion and what refers back."""
    return (1 + math.tanh(opening_logit(sentence, language) / 2)) / 2


@lru_cache(2**13)
def opening_logit(sentence: str, language: str) -> float:
    weights = arrays("openings")
    model = language if language in weights else OTHER_LANGUAGES
    return float(weights[model][slots(sentence, language, model)].sum(dtype=np.float64))


def slots(sentence: str, language: str, model: str) -> list[int]:
    """The hashed features: common words and the shapes of the others, alone and in pairs, and the length."""
    has_case = not (sentence.isupper() or sentence.islower())
    words = _TOKEN.findall(sentence if has_case else sentence.lower())
    signs = [_sign(word, language, model == OTHER_LANGUAGES) for word in words]
    pairs = map(" ".join, pairwise(["<", *signs, ">"]))
    whole = [f"case {has_case}", f"length {min(len(words) // 4, 10)}", "<< " + " ".join(signs[:2])]
    return [zlib.crc32(each.encode()) % SLOTS for each in {*signs, *pairs, *whole}]


@lru_cache(2**15)
def _sign(word: str, language: str, shape_only: bool) -> str:
    if not word[0].isalpha():
        return "0" if word[0].isdigit() else word[0]
    frequency = zipf_frequencies(language).get(folded(word.replace("’", "'")), RARE)
    if shape_only:
        return f"{word[0].isupper()} {int(frequency)}"
    if frequency >= COMMON:
        return word.replace("’", "'")
    return "Name" if word[0].isupper() else "-" + word[-2:]
