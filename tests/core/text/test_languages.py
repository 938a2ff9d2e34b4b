import pytest

from perchcast.errors import Unusable
from perchcast.text import languages
from perchcast.text.languages import detect_language, tagged_language

SAID = {
    "en": "The ferry ran aground in the storm, and all of its passengers were taken to the harbour.",
    "de": "Die Fähre lief im Sturm auf Grund, und alle Fahrgäste wurden in den Hafen gebracht.",
    "fr": "Le ferry s'est échoué dans la tempête, et tous ses passagers ont été conduits au port.",
    "zh": "渡轮在暴风雨中搁浅，所有乘客都已被送往港口。",
    "ar": "جنحت العبارة أثناء العاصفة ونقل جميع الركاب إلى الميناء.",
}


@pytest.mark.parametrize("language", SAID)
def test_a_served_language_is_told_in_capitals_too(language):
    assert detect_language(SAID[language], list(SAID)) == (language, False)
    assert detect_language(SAID[language].upper(), list(SAID)) == (language, False)


@pytest.mark.parametrize("served", [["de"], ["de", "fr"]])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_language_that_is_not_served_is_foreign(language, served):
    found = detect_language(SAID[language], served)
    assert found.foreign and found.language in served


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
    assert detect_language(text, ["en"]) == ("en", False)


def test_an_opening_in_another_language_does_not_decide():
    assert detect_language(SAID["fr"] * 8 + SAID["de"] * 80, ["fr", "de"]) == ("de", False)


@pytest.mark.parametrize("unclear", ["", "2:1", "Hotel Berlin"])
def test_a_passage_keeps_its_sources_language_unless_it_is_plainly_in_another(unclear):
    for previous in ("en", "de"):
        assert detect_language(unclear, ["en", "de"], previous).language == previous
    assert detect_language(SAID["en"], ["en", "de"], previous="de").language == "en"


def test_running_text_in_the_only_language_needs_no_model(monkeypatch):
    monkeypatch.delattr(languages, "_identifier")
    assert detect_language(SAID["de"], ["de"]) == ("de", False)


def test_a_tag_must_name_a_served_language():
    assert [tagged_language(tag, ["en", "de"]) for tag in ("de_AT", "", None)] == ["de", None, None]
    with pytest.raises(Unusable, match="the language is 'fr', but --language is 'en,de'"):
        tagged_language("fr", ["en", "de"])
