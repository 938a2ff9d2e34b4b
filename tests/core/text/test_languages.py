import pytest

from perchcast.errors import Unusable
from perchcast.text import languages
from perchcast.text.languages import detect_language, tagged_language
from perchcast.text.transcript import Transcript

SAID = {
    "en": "The ferry ran aground in the storm, and all of its passengers were taken to the harbour.",
    "de": "Die Fähre lief im Sturm auf Grund, und alle Fahrgäste wurden in den Hafen gebracht.",
    "fr": "Le ferry s'est échoué dans la tempête, et tous ses passagers ont été conduits au port.",
    "zh": "渡轮在暴风雨中搁浅，所有乘客都已被送往港口。",
    "ar": "جنحت العبارة أثناء العاصفة ونقل جميع الركاب إلى الميناء.",
}


@pytest.mark.parametrize("language", SAID)
def test_a_served_language_is_told_in_capitals_too(language):
    assert detect_language(SAID[language], list(SAID)) == language
    assert detect_language(SAID[language].upper(), list(SAID)) == language


@pytest.mark.parametrize("served", [["de"], ["de", "fr"]])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_language_that_is_not_served_is_named(language, served):
    assert detect_language(SAID[language], served) == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Guten Abend",
        "ferry aground storm passenger harbour rescue captain arrest",
        "Shr 12 cts vs 9 cts Net 1,204,000 vs 988,000 Revs 14.1 mln vs 12.7 mln",
        "Okonkwo, Lindqvist, Nakamura top Rio de Janeiro podium",
        "1,204 988 14.1 12.7 " * 20,
    ],
)
def test_fragments_lemmas_names_and_tables_are_not_foreign(text):
    assert detect_language(text, ["en"]) == "en"


def test_an_opening_in_another_language_does_not_decide():
    assert detect_language(SAID["fr"] * 8 + SAID["de"] * 80, ["fr", "de"]) == "de"


@pytest.mark.parametrize("unclear", ["", "2:1", "Hotel Berlin"])
def test_a_passage_keeps_its_sources_language_unless_it_is_plainly_in_another(unclear):
    for previous in ("en", "de"):
        assert detect_language(unclear, ["en", "de"], previous) == previous
    assert detect_language(SAID["en"], ["en", "de"], previous="de") == "en"


def test_running_text_in_the_only_language_needs_no_model(monkeypatch):
    monkeypatch.delattr(languages, "_identifier")
    assert detect_language(SAID["de"], ["de"]) == "de"


def test_a_tag_names_its_language_in_any_standards_code():
    codes = {
        "de_AT": "de",
        "deu": "de",
        "eng": "en",
        "cmn": "zh",
        "nb-NO": "no",
        "iw": "he",
        "fil": "tl",
        "cy": "cy",
    }
    assert {tag: tagged_language(tag) for tag in codes} == codes
    assert [tagged_language(tag) for tag in ("und", "", None)] == [None] * 3
    with pytest.raises(Unusable, match="no language tag"):
        tagged_language("qz")


@pytest.mark.parametrize(
    ("counts", "chosen"),
    [({"de": 3}, "de"), ({"en": 2, "fr": 9}, "fr,en"), ({"en": 50, "de": 1}, "en"), ({}, "en")],
)
def test_the_languages_of_an_input_are_those_that_it_has_much_of(counts, chosen):
    texts = [SAID[language] for language, count in counts.items() for _ in range(count)]
    assert languages.languages_of(Transcript(id="", text=text) for text in ["OK", *texts]) == chosen


@pytest.mark.parametrize("place", range(0, 40, 5))
def test_a_long_broadcast_keeps_its_language_through_a_foreign_speakers_words(place):
    lines = ["Negotiators reached agreement overnight, officials confirmed, ending fifteen months. " * 2] * 40
    lines[place] = "נציגי הממשלה הודיעו הלילה כי הושג הסכם להפסקת האש ולשחרור החטופים בשלבים. " * 3
    assert detect_language(" ".join(lines), ("en",)) == "en"
