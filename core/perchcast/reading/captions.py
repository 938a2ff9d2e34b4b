"""Rolling captions show each line again while the next one appears. Keep its first showing."""

from itertools import groupby, pairwise

from msgspec.structs import replace

from perchcast.text.transcript import Cue

Caption = list[Cue]
"""The lines that are on screen together."""

_MOST_WORDS_ON_SCREEN = 60
_FEWEST_WORDS_MID_LINE = 3  # "that / that is" overlaps by chance


def without_repeats(captions: list[Caption]) -> list[Caption]:
    """Drop the words that each caption carries over, where the captions do roll."""
    carried = [0, *(_carried_words(*pair) for pair in pairwise(captions))]
    result = []
    for overlaps, group in groupby(zip(captions, carried, strict=False), lambda pair: pair[1] > 0):
        run = list(group)
        rolls = overlaps and _rolls(run)
        result += [_skip_words(caption, count) if rolls else caption for caption, count in run]
    return result


def _carried_words(previous: Caption, caption: Caption) -> int:
    before, now = _words(previous), _words(caption)
    for count in range(min(len(before), len(now), _MOST_WORDS_ON_SCREEN), 0, -1):
        if before[-count] == now[0] and before[-count:] == now[:count]:
            whole_lines = count in (len(before), len(previous[-1].text.split()))
            if whole_lines or count >= _FEWEST_WORDS_MID_LINE:
                return count
    return 0


def _rolls(run: list[tuple[Caption, int]]) -> bool:
    """People repeat a line too, but only a rolling screen adds to it time after time, or below it."""
    if len(run) > 1:
        return any(count < len(_words(caption)) for caption, count in run)
    caption, count = run[0]
    return count == len(_words(caption[:-1]))


def _words(caption: Caption) -> list[str]:
    return [word for line in caption for word in line.text.split()]


def _skip_words(caption: Caption, count: int) -> Caption:
    rest = []
    for line in caption:
        words = line.text.split()
        if count < len(words):
            rest.append(replace(line, text=" ".join(words[count:])))
        count = max(count - len(words), 0)
    return rest
