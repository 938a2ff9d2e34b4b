"""Whether any odd text takes more than linear time: `python -m benchmarks.speed.fuzzing [--texts N]`.

Each text is a short pattern, repeated thousands of times at a change of subject. It goes through cleaning,
words, the tokenizer and the segmenter at two sizes.
"""

import argparse
import random
import re
import time

from benchmarks.quality.segments import Splitter
from harness.odd_text import PIECES, at_change_of_subject, odd_pattern

_SMALL, _LARGE = 20_000, 80_000  # characters
_SHOWN = 5


def seconds(splitter: Splitter, pattern: str, characters: int) -> float:
    """The run stands once between words, and once behind a letter, which makes a word of combining marks."""
    run = pattern * (characters // 2 // len(pattern))
    digits = random.Random(0)  # or cleaning would take figures for a recogniser's loop, and remove them
    run = re.sub(r"\d", lambda _: str(digits.randrange(10)), run)
    text = f"{at_change_of_subject(run)} a{run}"
    started = time.process_time()
    splitter.split(text)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=300, help="random patterns, beside each single piece")
    parser.add_argument("--language", default="en")
    options = parser.parse_args()
    splitter, generator = Splitter(language=options.language), random.Random(0)
    seconds(splitter, "".join(PIECES), _SMALL)  # loads the kernels and dictionaries
    patterns = [*PIECES, *(odd_pattern(generator) for _ in range(options.texts))]
    slowest = sorted(((seconds(splitter, each, _SMALL), each) for each in patterns), reverse=True)[:_SHOWN]
    for _, pattern in slowest:
        small, large = (min(seconds(splitter, pattern, size) for _ in range(3)) for size in (_SMALL, _LARGE))
        print(
            f"{pattern!a}: {large / _LARGE * 1e6:.1f} s for a million characters; "
            f"{_LARGE // _SMALL} times the text takes {large / small:.1f} times as long"
        )


if __name__ == "__main__":
    main()
