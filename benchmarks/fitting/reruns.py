"""Adverts and trailers that need no labels: what is aired word for word on several days."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks import corpora

_SHINGLE, _DAYS_APART, _WORDS = 6, 4, range(50, 220)  # a longer passage is a programme that is aired again


def reruns(data: Path) -> list[dict]:
    """Of the BBC's training episodes, and of US radio."""
    episodes = [row for row in corpora.rows(data, "bbc_global_news_asr") if row["split"] == "train"]
    return [*_aired_again(episodes), *_aired_again(corpora.rows(data, "us_radio_2024"))]


def _aired_again(rows: list[dict]) -> Iterator[dict]:
    """Each long passage that comes word for word on days that lie far apart, once."""
    texts, days = [corpora.transcript(row).full_text.split() for row in rows], defaultdict(set)
    shingles = [[" ".join(words[at : at + _SHINGLE]).lower() for at in range(len(words))] for words in texts]
    for row, own in zip(rows, shingles, strict=True):
        for each in own:
            days[each].add(date.fromisoformat(row["time"][:10]).toordinal())
    taken = set()
    for words, own in zip(texts, shingles, strict=True):
        is_old = [max(days[each]) - min(days[each]) >= _DAYS_APART for each in own]
        covered = np.convolve(is_old, np.ones(2 * _SHINGLE))[_SHINGLE // 2 :][: len(words)] > 0
        for first, end in np.flatnonzero(np.diff(np.r_[False, covered, False])).reshape(-1, 2):
            if end - first in _WORDS and np.mean([each in taken for each in own[first:end]]) < 0.3:
                taken.update(own[first:end])
                yield {"id": "", "text": " ".join(words[first + _SHINGLE // 2 : end - _SHINGLE // 2])}
