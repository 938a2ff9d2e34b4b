"""Seeded input for the fault driver, and a record of what must become of it."""

import random
import re
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from harness.deployment import Deployment
from perchcast.reading import read_paths
from perchcast.samples import NEWSCASTS
from perchcast.text.transcript import MAX_MESSAGE_BYTES
from tests.faults.desk import CUT_NAME, Desk

BAD = [
    ("not_utf8", "Grüße".encode("cp1252")),
    ("broken_json", b'{"text": "cut off'),
    ("invalid_field", b'{"text": ["a", "list"]}'),
    ("tombstone", None),
    ("too_large", b"x" * (MAX_MESSAGE_BYTES + 1)),
    ("too_deep", b'{"text": "deep", "meta": ' + b"[" * 5000 + b"]" * 5000 + b"}"),
]
_LONG_WORDS = 7000  # its vectors need two records
_SOURCES = 3


class Traffic:
    """Mostly short transcripts; also long ones, corrections, repeats, bad messages, captions and commands.

    Each round also sends one of `broadcasts`, while any is left.
    """

    def __init__(self, deployment: Deployment, seed: int, broadcasts: Iterable[str] = ()) -> None:
        self.desk, self._broadcasts = Desk(deployment, seed), iter(broadcasts)
        self._deployment, self._random = deployment, random.Random(seed)
        self._words = re.findall(r"\w+", " ".join(each.full_text for each in read_paths([str(NEWSCASTS)])))
        self._stamps: dict[str, int] = {}
        self._names: list[str] = []
        self.versions: dict[str, list[str]] = defaultdict(list)
        self.rejections: dict[tuple[int, int], str] = {}
        self.captions: dict[str, list[str]] = defaultdict(list)
        self.repeats = self.long = self.cut_names = 0

    def send(self, count: int, seconds: float, *, long: bool) -> None:
        """This many new transcripts, and what comes between them, over this long. A bad message ends them."""
        if broadcast := next(self._broadcasts, None):
            self._stamps[name := f"broadcast{len(self._names)}"] = int(time.time() * 1000)
            self._version(name, broadcast)
        self.desk.steer(self._text(10))
        for number in range(count):
            name = f"t{len(self._names)}"
            self._names.append(name)
            self._stamps[name] = int(time.time() * 1000)
            self.long += (is_long := long and number == count // 2)
            self._version(name, self._text(_LONG_WORDS if is_long else 10))
            self._between()
            time.sleep(seconds / count)
        self._bad(name)

    def _between(self) -> None:
        draw, name = self._random.random(), self._random.choice(self._names[-50:])
        if (
            draw < 0.05 and len(self.versions[name][-1]) < _LONG_WORDS
        ):  # the checker needs a long one's segments
            self._version(name, self._text(10))
        elif draw < 0.07:
            self.repeats += 1
            self._message(name)
        elif draw < 0.10:
            self._bad(name)
        elif draw < 0.20:
            source = f"channel {self._random.randrange(_SOURCES)}"
            self._caption(source, self._text(3))
        elif draw < 0.23:  # the first line fills a passage
            source, (first, last) = f"channel {self._random.randrange(_SOURCES)}", CUT_NAME.split()
            self._caption(source, f"{self._text(self._random.choice([3, 260]))} {first}")
            self._caption(source, f"{last} {self._text(3)}")
            self.cut_names += 1

    def _caption(self, source: str, text: str) -> None:
        self.captions[source].append(text)
        self._deployment.send(text, source, self._deployment.captions)

    def _bad(self, key: str) -> None:
        reason, value = self._random.choices(BAD, [0.1 if why == "too_large" else 1 for why, _ in BAD])[0]
        self._deployment.send(value, key, on_delivery=partial(self._expect, reason))

    def _version(self, name: str, text: str) -> None:
        self.versions[name].append(text)
        self._message(name)

    def _message(self, name: str) -> None:
        """Every version has the same timestamp, so that only their order can tell which is the later."""
        message = {"id": name, "text": self.versions[name][-1], "meta": len(self.versions[name]) - 1}
        self._deployment.send(message, timestamp=self._stamps[name])

    def _text(self, words: int) -> str:
        """A stretch of the samples, and a made-up word that keeps the tree growing."""
        first = self._random.randrange(len(self._words))
        made_up = "".join(
            self._random.choice("bdgklmnprstv") + self._random.choice("aeiou") for _ in range(4)
        )
        return " ".join([*(self._words[(first + step) % len(self._words)] for step in range(words)), made_up])

    def _expect(self, reason: str, error: object, message) -> None:
        assert not error, error
        self.rejections[message.partition(), message.offset()] = reason
