"""Names as a large tagger finds them, to learn from: `python -m benchmarks.fitting.teacher DATA`."""

import json
import random
import sys
from pathlib import Path

from benchmarks import corpora

TEACHER = "dslim/bert-base-NER"  # BERT, fine-tuned on CoNLL-2003 by David S. Lim; MIT licence
_PASSAGE_WORDS = 150
_PASSAGES = {"tv_clips_2025": 900, "wikipedia_current_events": 1200, "bbc_global_news_asr": 150}

Tagged = tuple[str, list[tuple[int, int, str]]]
"""A text, and the start, end and kind of each name in it."""


def passages(text: str) -> list[str]:
    words = text.split()
    return [" ".join(words[first : first + _PASSAGE_WORDS]) for first in range(0, len(words), _PASSAGE_WORDS)]


def tag(name: str, texts: list[str]) -> list[Tagged]:
    """The answers are cached under this name."""
    if not (file := corpora.CACHE / f"teacher-{name}.json").exists():
        from transformers import pipeline

        tagger = pipeline("ner", TEACHER, aggregation_strategy="first")
        found = [
            [(each["start"], each["end"], each["entity_group"]) for each in tagger(text)] for text in texts
        ]
        corpora.CACHE.mkdir(exist_ok=True)
        file.write_text(json.dumps(list(zip(texts, found, strict=True))))
    return json.loads(file.read_text())


def training_passages(data: Path) -> list[Tagged]:
    found = []
    for name, count in _PASSAGES.items():
        rows = [row for row in corpora.rows(data, name) if row.get("split", "train") == "train"]
        texts = [each for row in rows for each in passages(corpora.transcript(row).full_text)]
        found += tag(name, random.Random(0).sample(texts, min(count, len(texts))))
    return found


if __name__ == "__main__":
    print(len(training_passages(Path(sys.argv[1]))), "passages")
