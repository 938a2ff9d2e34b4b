import pytest

from perchcast.names import resolving, tagging
from perchcast.text.transcript import Transcript

NEWS = "Senator Maria Lopez told the United Nations that the flooding in Pakistan would get worse."


def heirs(people, others, language):
    """With all the names in one storyline."""
    return resolving.heirs(people, others, {name: {1} for name in people | others}, language)


@pytest.mark.parametrize("form", [str, str.upper, str.lower])
def test_people_and_places_are_found_with_or_without_capitals(embedder, form):
    (item,) = embedder.embed([Transcript(id="a", text=(text := form(NEWS)))])
    (names,) = tagging.listed(text, tagging.spans(embedder.info, text, item.starts, item.vectors, "en"), [0])
    assert {("Maria Lopez", "person"), ("Pakistan", "place")} <= {(each.name, each.kind) for each in names}


def test_a_surname_and_a_mishearing_count_with_the_full_name():
    people = {"pete hegseth": 50, "hegseth": 30, "pete hexth": 3, "hexeth": 1, "pete buttigieg": 9}
    assert heirs(people, {}, "en") == dict.fromkeys(["hegseth", "pete hexth", "hexeth"], "pete hegseth")


def test_two_people_with_one_surname_stay_apart_and_so_do_places_that_sound_alike():
    people = {"hunter biden": 20, "joe biden": 30, "jill biden": 5, "biden": 40}
    assert heirs(people, {"iran": 9, "iraq": 2, "austria": 1, "australia": 5}, "en") == {}


def test_a_son_a_name_that_ran_on_and_a_commoner_word_that_sounds_alike_make_no_wrong_entry():
    people = {"ada quill": 40, "ada quill jr": 6, "ada quill tarnco": 3, "tarnco": 20}
    people |= {"griff jenkins": 4, "jenin": 30}
    assert heirs(people, {}, "en") == {"ada quill tarnco": "ada quill"}


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Clara Whitlock said Brennan would resign on Friday.", {"Clara Whitlock", "Brennan"}),
        ("We turn to Daniel Moore. You know, Sarah Keane was there too.", {"Daniel Moore", "Sarah Keane"}),
        ("The judge heard from Lucia della Vorna on Monday.", {"Lucia della Vorna"}),
        ("The minister, Greta von der Halde, defended the plan.", {"Greta von der Halde"}),
    ],
)
def test_a_name_goes_on_over_a_particle_but_not_over_a_verb_or_a_full_stop(embedder, text, people):
    (item,) = embedder.embed([Transcript(id="a", text=text)])
    found = tagging.spans(embedder.info, text, item.starts, item.vectors, "en")
    assert {text[start:end] for _, start, end in found} == people
