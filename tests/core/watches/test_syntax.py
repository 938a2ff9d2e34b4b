import random

import pytest

from perchcast.errors import PerchcastError
from perchcast.watches.syntax import AllOf, AnyOf, Term, parse

A, B, C = (Term((letter,)) for letter in "abc")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a OR b c", AnyOf((A, AllOf((B, C))))),
        ("(a OR b)AND c", AllOf((AnyOf((A, B)), C))),
        ("NOT a b", AllOf((B,), (A,))),
        ("a NOT b OR c", AnyOf((AllOf((A,), (B,)), C))),
        ("„A b“~", Term(("a", "b"), "misheard")),
        ('"a (OR) b"', Term(("a", "or", "b"))),
        ("(" * 8 + "a" + ")" * 8, A),
    ],
)
def test_and_binds_more_tightly_than_or(query, expected):
    assert parse(query) == expected


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (" ", "1 to 2,000"),
        ("a" * 2001, "1 to 2,000"),
        ("a " * 65, "more than 64"),
        ("a-" * 33, "more than 32"),
        ("(" * 9 + "a" + ")" * 9, "more than 8 deep"),
        ("(a", "never closed"),
        ('a "b', "never closed"),
        ("a)", "no `\\(`"),
        ("()", "where a word must stand"),
        ("a OR OR b", "where a word must stand"),
        ("a AND", "must follow"),
        ("a OR NOT b", "nothing to find"),
        ("a -b", "write NOT"),
        ("*a", "at the end"),
        ("a*~", "at the end"),
        ("a & b", "no letter or digit"),
        ('""', "no letter or digit"),
    ],
)
def test_a_wrong_query_is_refused_with_its_cause(query, cause):
    with pytest.raises(PerchcastError, match=cause):
        parse(query)


def test_any_query_is_refused_or_answered_alike_by_the_stream_and_the_archive(desk):
    chance = random.Random(0)
    words = ["ash", "Weiß", "weiss", "地震", "भारत", "e\u0301", "19", "skelvane"]
    pieces = [*words * 4, *" " * 30, " OR ", " AND ", " NOT ", *"()\"*~-:^'%\0\udcff\u0301", "NEAR", "code:"]
    answered = matched = 0
    for _ in range(400):
        query = "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        text = "|".join(" ".join(chance.choices(words, k=4)) for _ in range(2))
        try:
            matched += bool(desk.said(query, text))
            answered += 1
            desk.state.transcripts.delete(desk.texts)
        except PerchcastError as error:
            assert "query" in str(error)
    assert 50 < matched < answered < 380
