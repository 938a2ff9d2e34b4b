"""How well the language of untagged text is told.

`python -m benchmarks.quality.detection DATA [--tuning]`
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import corpora
from perchcast.text.languages import detect_language

SIX = ("en", "de", "fr", "es", "it", "nl")
TWELVE = (*SIX, "pt", "ru", "zh", "ja", "ar", "hi")
_FRAGMENT_WORDS = 3
_REPORTED = [
    "ag_news_test",
    "uci_headlines",
    "reuters21578_stream",
    "mstream_news_t",
    "mstream_tweets_t",
    "ucla_captions_2006",
    "bbc_global_news_asr",
    "10kgnad",
    "tagesschau_2013_asr",
]


def share(flags: list[bool]) -> str:
    return f"{sum(flags):,} of {len(flags):,} ({np.mean(flags):.2%})"


def among_served(sentences: list[dict], served: tuple[str, ...]) -> None:
    own = [row for row in sentences if row["lang"] in served]
    found = [detect_language(row["text"], served) for row in own]
    right = [each == (row["lang"], False) for each, row in zip(found, own, strict=True)]
    print(f"SIB-200, right among {','.join(served)}: {share(right)}")
    others = [detect_language(row["text"], served).foreign for row in sentences if row["lang"] not in served]
    print(f"  sentences of its other languages, flagged: {share(others)}", flush=True)


def fragments(sentences: list[dict]) -> None:
    """A sentence's first words, alone and after an earlier passage; and a whole one after a change."""
    own = [row for row in sentences if row["lang"] in SIX]
    openings = [(" ".join(row["text"].split()[:_FRAGMENT_WORDS]), row["lang"]) for row in own]
    alone = [detect_language(text, SIX).language == language for text, language in openings]
    after = [detect_language(text, SIX, language).language == language for text, language in openings]
    changed = [
        detect_language(row["text"], SIX, SIX[SIX.index(row["lang"]) - 1]).language == row["lang"]
        for row in own
    ]
    print(f"{_FRAGMENT_WORDS} words alone: {share(alone)}; after a passage in their language: {share(after)}")
    print(f"A sentence after a passage in another language: {share(changed)}", flush=True)


def false_alarms(name: str, rows: list[dict]) -> None:
    texts = [corpora.transcript(row).full_text for row in rows]
    started = time.process_time()
    flags = [detect_language(text, [corpora.language(name)]).foreign for text in texts]
    each = (time.process_time() - started) / len(texts)
    print(f"{name}: flagged {share(flags)}; {each * 1e6:.0f} µs a text", flush=True)
    for place in np.flatnonzero(flags)[:3]:
        print(f"  {texts[place][:90]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="SIB-200's `dev` split, and training splits")
    options = parser.parse_args()
    sentences = [
        row for row in corpora.rows(options.data, "sib200") if (row["split"] == "dev") == options.tuning
    ]
    for served in (SIX, TWELVE, ("en",), ("de",)):
        among_served(sentences, served)
    fragments(sentences)
    for name in ["ag_news_train", "r8_train", "uci_headlines"] if options.tuning else _REPORTED:
        rows = corpora.rows(options.data, name)
        if name == "uci_headlines":
            rows = [row for row in rows if (row["split"] == "train") == options.tuning]
        false_alarms(name, rows)


if __name__ == "__main__":
    main()
