"""The time to read each caption and speech-service format at two sizes, and to refuse a larger file.

With `--corrections DATA`, how well a correction is told from the next programme.
"""

import argparse
import json
import random
import struct
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import corpora
from perchcast.engine.airings import MIN_KEPT_SHARE, kept_share
from perchcast.reading import Problem, read_paths
from perchcast.text.tokens import tokens

SIZES = (10_000, 80_000)
TOO_MANY_BYTES = 70 * 2**20
WORDS_IN_LINE = 5  # which fit SCC's 32 columns


def _clock(second: int) -> str:
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


def _stl(lines: list[str]) -> bytes:
    data = [b"850STL25.0110009".ljust(1024)]
    for i, line in enumerate(lines):
        times = (int(part) for second in (i, i + 1) for part in f"{_clock(second)}:0".split(":"))
        data.append(struct.pack("<BH13B", 0, i, 255, 0, *times, 20, 2, 0) + line.encode().ljust(112, b"\x8f"))
    return b"".join(data)


def _each(head: str, row: Callable[[int, str], str], tail: str = "") -> Callable[[list[str]], bytes]:
    return lambda lines: (head + "".join(row(i, line) for i, line in enumerate(lines)) + tail).encode()


def _service(document: Callable[[list[tuple[int, str]]], object]) -> Callable[[list[str]], bytes]:
    return lambda lines: json.dumps(document(list(enumerate(" ".join(lines).split())))).encode()


def _timed(words: list[tuple[int, str]], text: str, start: str, end: str) -> list[dict[str, object]]:
    return [{text: word, start: i / 4, end: (i + 1) / 4} for i, word in words]


WRITERS = {
    "TTML.ttml": _each(
        '<tt xmlns="http://www.w3.org/ns/ttml"><body><div>',
        lambda i, line: f'<p begin="{i}s" dur="1s"><span>{line}</span></p>\n',
        "</div></body></tt>",
    ),
    "EBU STL.stl": _stl,
    "SCC.scc": _each(
        "", lambda i, line: f"{_clock(i)}:00\t9425 94ad 9470 {line.ljust(30).encode().hex(' ', 2)}\n"
    ),
    "SAMI.smi": _each("<SAMI>", lambda i, line: f"<SYNC Start={i}000><P Class=EN>{line}\n"),
    "SBV.sbv": _each("", lambda i, line: f"{_clock(i)}.000,{_clock(i + 1)}.000\n{line}\n\n"),
    "ASS.ass": _each("", lambda i, line: f"Dialogue: 0,{_clock(i)}.00,{_clock(i + 1)}.00,,,0,0,0,,{line}\n"),
    "Deepgram.json": _service(
        lambda words: {
            "results": {"channels": [{"alternatives": [{"words": _timed(words, "word", "start", "end")}]}]}
        }
    ),
    "Google.json": _service(
        lambda words: {
            "results": [{"alternatives": [{"words": _timed(words, "word", "startTime", "endTime")}]}]
        }
    ),
    "Azure.json": lambda lines: json.dumps(
        {
            "recognizedPhrases": [
                {"offsetInTicks": i * 1e7, "nBest": [{"display": x}]} for i, x in enumerate(lines)
            ]
        }
    ).encode(),
    "Speechmatics.json": _service(
        lambda words: {"results": [{"start_time": i / 4, "alternatives": [{"content": x}]} for i, x in words]}
    ),
    "Rev.json": _service(
        lambda words: {"monologues": [{"elements": _timed(words, "value", "ts", "end_ts")}]}
    ),
    "OpenAI.json": _service(
        lambda words: {"text": " ".join(x for _, x in words), "words": _timed(words, "word", "start", "end")}
    ),
}


def _read(path: Path, content: bytes) -> tuple[object, float]:
    path.write_bytes(content)
    started = time.process_time()
    [item] = read_paths([str(path)])
    return item, time.process_time() - started


def corrections(data: Path) -> None:
    """The share of a broadcast that the next one keeps, and that a copy with some other words does."""
    chance = random.Random(0)
    for name in ("tagesschau_2013_asr", "bbc_global_news_asr", "uci_headlines"):
        rows = sorted(corpora.rows(data, name), key=lambda row: row["time"])[:5000]
        texts = [tokens(corpora.transcript(row).full_text).forms for row in rows]
        pairs = {"the next": [pair for pair in pairwise(texts) if pair[0] != pair[1]]}
        for rate in (0.05, 0.1):
            edited = [[word[::-1] if chance.random() < rate else word for word in text] for text in texts]
            pairs[f"{rate:.0%} of words changed"] = list(zip(texts, edited, strict=True))
        for kind, own in pairs.items():
            kept = np.array([kept_share(*pair) for pair in own])
            taken = f"{(kept >= MIN_KEPT_SHARE).sum():,} of {len(kept):,} are corrections"
            print(f"{name}, {kind}: {taken}; kept {kept.min():.2f} to {kept.max():.2f}", flush=True)


def formats() -> None:
    choose = random.Random(0).choices
    words = ["".join(choose("abcdefghijklmnop", k=5)) for _ in range(max(SIZES))]
    lines = [" ".join(words[i : i + WORDS_IN_LINE]) for i in range(0, len(words), WORDS_IN_LINE)]
    print("| format |", *(f"{size:,} words |" for size in SIZES), "refusing 70 MiB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            path, taken = Path(folder, name), []
            _read(path, write(lines[:9]))  # loads the library
            for size in SIZES:
                transcript, seconds = _read(path, content := write(lines[: size // WORDS_IN_LINE]))
                assert transcript.full_text.split() == words[:size], name
                taken.append(seconds)
            refusal, seconds = _read(path, content * (TOO_MANY_BYTES // len(content) + 1))
            assert isinstance(refusal, Problem) and "MiB" in refusal.message, name
            print(f"| {path.stem} |", *(f"{each:.2f} s |" for each in (*taken, seconds)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corrections", type=Path, metavar="DATA")
    corrections(data) if (data := parser.parse_args().corrections) else formats()
