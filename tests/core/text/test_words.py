import pytest

from perchcast.text.lexicon import stop_words
from perchcast.text.words import content_words, same_word, stem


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


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("zh", "国务院总理在北京会见了NASA代表团。", "国务院 总理 北京 会见 nasa 代表"),
        ("ja", "𠮷の台風で東京のフェリーが欠航しました。", "台風 東京 フェリー 欠航"),
        ("th", "รัฐมนตรีประชุมที่กรุงเทพมหานคร", "รัฐมนตรี ประชุม กรุงเทพมหานคร"),
        ("hi", "दिल्ली में भारी बारिश से किसानों को नुकसान।", "दिल्ली भारी बारिश किसानों नुकसान"),
    ],
)
def test_each_script_is_split_into_its_words(language, text, words):
    found = content_words(text, stop_words(language))
    assert found.forms == words.split()
    assert [
        text[start:end].lower() for start, end in zip(found.starts, found.ends, strict=True)
    ] == found.forms


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ru", "Россия и война"),
        ("fr", "état et force"),
        ("es", "trabajo y acuerdo"),
        ("ms", "Malaysia dan polis"),
    ],
)
def test_names_and_nouns_are_no_stop_words(language, text):
    assert content_words(text, stop_words(language)).forms == text.lower().split()[::2]
