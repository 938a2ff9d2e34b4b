import pytest

from perchcast.text.words import same_word, stem


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("price", "prices", "en"),
        ("flooded", "flooding", "en"),
        ("haus", "häuser", "de"),
        ("vote", "votes", "fr"),
    ],
)
def test_forms_of_one_word_are_the_same_word(one, other, language):
    assert same_word(one, other, language)


@pytest.mark.parametrize(("one", "other"), [("austria", "australia"), ("police", "policy"), ("iran", "iraq")])
def test_words_that_only_begin_alike_differ(one, other):
    assert not same_word(one, other)


def test_a_language_with_no_stemmer_keeps_its_words():
    assert [stem("houses", language) for language in ("en", "sw")] == ["hous", "houses"]
