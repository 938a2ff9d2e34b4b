"""How printable an English sentence is, by a small convolutional network that learned from a large model."""

import zlib
from functools import lru_cache

import numpy as np

from perchcast.fitted import arrays, network
from perchcast.stories.openings import TOKEN
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.tokens import folded

SLOTS = 2**14
LONG_SENTENCE = 20  # words; sums over a sentence are divided by it
_KNOWN = 4.0  # a Zipf frequency; English has about 7,000 such words


@lru_cache(2**13)
def style_logit(sentence: str) -> float:
    """High for a whole sentence that reports news, and low for talk, opinion and what leans on another."""
    own = arrays("style")
    words = own["embeddings"][slots(sentence)].sum(axis=1, dtype=np.float64)
    threes = np.hstack([words[:-2], words[1:-1], words[2:]])
    phrases = np.maximum(threes @ own["filters"] + own["filter_bias"], 0)
    pooled = np.concatenate([phrases.max(axis=0), phrases.sum(axis=0) / LONG_SENTENCE])
    return float(network("style").logits(pooled)[0])


def slots(sentence: str) -> list[list[int]]:
    """The hashed features of each word, and of two marks at either end."""
    words = TOKEN.findall(sentence.lower() if sentence.isupper() else sentence)
    return list(map(_word_slots, ["<<", "<", *words, ">", ">>"]))


@lru_cache(2**15)
def _word_slots(word: str) -> list[int]:
    """The word unless it is rare, its ending, and its shape."""
    lower = word.lower().replace("’", "'")
    frequency = zipf_frequencies("en").get(folded(lower), RARE)
    shape = f"{word[0].isupper()} {word.isupper()} {word[0].isdigit()} {int(frequency)}"
    known = lower if frequency >= _KNOWN or not word[0].isalnum() else ""
    return [zlib.crc32(each.encode()) % SLOTS for each in (known, f"-{lower[-3:]}", shape)]
