"""Text that no one would say, for fuzzing."""

import random

PIECES = [
    *" \n\t\r\0\xa0\xad\u200b\u200d\u202e\ufeff.,!?…。\"')]([*{<>&#\\-_♪",
    *["a", "Z", "7", "1,", "1.5 ", "İ", "ß", "ﷺ", "😀", "US ", "the ", "rain ", ">> ", ">>> ", "\n\n", ". "],
    *[
        "\u0301",
        "\u0316\u0301",
        "\u0f73",
        "कि",
        "\u093f",
        "東",
        "京都",
        "の",
        "フ",
        "ー",
        "ไทย",
        "\u0e48",
        "خبر ",
    ],
    *["<a b=", "<i>", "<v ", "&a", "&amp;", "&#0;", "&#xd800;", "#39;", "(a ", "[Music]", "{\\", "&lt;b"],
]
_HARBOUR = "ferry harbour captain passengers crew ship port sailing deck lifeboat"
_BANK = "inflation bank rates prices economy mortgage lending interest wages currency"


def odd_pattern(generator: random.Random) -> str:
    return "".join(generator.choices(PIECES, k=generator.randint(2, 4)))


def at_change_of_subject(middle: str) -> str:
    """A text that is long enough to be cut, with its cut at `middle`."""
    generator = random.Random(0)
    before, after = (" ".join(generator.choices(words.split(), k=80)) for words in (_HARBOUR, _BANK))
    return f"{before} {middle}{after}"
