import random

import pytest

from perchcast.errors import PerchcastError
from perchcast.watches.expressions import AllOf, AnyOf, Term
from perchcast.watches.syntax import migrated, parse

A, B, C = (Term(letter) for letter in "abc")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a OR b c", AnyOf((A, AllOf((B, C))))),
        ("(a OR b)AND c", AllOf((AnyOf((A, B)), C))),
        ("NOT a b", AllOf((B,), (A,))),
        ("a NOT b OR c", AnyOf((AllOf((A,), (B,)), C))),
        ("„A b“~", Term("A b", "misheard")),
        ('"a (OR) b"', Term("a (OR) b")),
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
        ("a OR AND b", "where a word must stand"),
        ("a AND", "must follow"),
        ("a OR NOT b", "nothing to find"),
        ("a - b", "NOT in capitals"),
        ("a NEAR b", "NEAR/5"),
        ("a AROUND(3) b", "NEAR/5"),
        ("a PRE/3 b", "NEAR/5"),
        ("a NEAR/99 b", "more than 50"),
        ("title:a", "the filters are"),
        ("language:en", "nothing to find"),
        ("a OR source:north", "nothing to find"),
        ("wom?n", "for a word's start"),
        ("a^2", "for a word's start"),
        ("a~2", "at the end"),
        ("Deal Or No Deal", "in quotes"),
        ("*a", "at the end"),
        ("a*~", "at the end"),
        ("a & b", "in quotes"),
        ('""', "no letter or digit"),
    ],
)
def test_a_wrong_query_is_refused_with_its_cause(query, cause):
    with pytest.raises(PerchcastError, match=cause):
        parse(query)


@pytest.mark.parametrize(
    ("ours", "others"),
    [
        ('"a b"', ["'a b'", "‘a b’"]),
        ("a OR b", ["a or b", "a, b", "a,b", "a|b", "a || b", "a; b", "a, or b"]),
        ("a NOT b", ["a not b", "a -b", "a –b", "a !b", "a AND NOT b", "a -'b'", "a -(b)", "+a -b"]),
        ("a NOT 2026", ["a -2026"]),
        ("a b", ["a and b", "a && b"]),
        ("a NEAR/5 b", ["a W/5 b", "a near/5 b", '"a b"~5']),
        ("a language:en", ["a AND lang:eng", "a Language:en-GB"]),
        ('"10,000" "O\'Quill\'s" "Yahoo!" "10:30"', ["10,000 O'Quill's Yahoo! 10:30"]),
    ],
)
def test_the_syntax_of_other_search_tools_means_what_it_does_there(ours, others):
    assert [parse(each) for each in others] == [parse(ours)] * len(others)


@pytest.mark.parametrize(
    ("saved", "now"),
    [
        ("a OR b*", "a OR b*"),
        ("title:a OR (b or)", '"title:a" OR ("b" "or")'),
        ("NEAR “a b”~", '"NEAR" "a b"~'),
    ],
)
def test_a_saved_query_that_is_now_refused_finds_what_it_did(saved, now):
    assert migrated(saved) == now and parse(now)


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
