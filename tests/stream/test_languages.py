"""Several languages in one deployment, over a real broker."""

import pytest

from harness.deployment import wait_for
from perchcast.query.filters import Filter
from perchcast.query.mentions import find_mentions
from perchcast.state.store import State
from tests.stream.test_upgrade import FORMAT_1, released, writer_held_back
from tests.stream.traffic import EAGER, last_line

GERMAN = [
    "Der Bundestag hat am Abend über den Haushalt beraten, die Opposition kritisiert die neuen Schulden.",
    "Die Koalition streitet weiter über die Rente, der Kanzler will bis zum Sommer eine Reform vorlegen.",
    "Im Landtag ist die Wahl des Ministerpräsidenten im ersten Wahlgang gescheitert.",
    "Der Meister hat das Spitzenspiel mit drei Toren gewonnen, der Trainer lobte seinen Torwart.",
    "Im Pokal ist der Tabellenführer nach einem Elfmeter in der Verlängerung ausgeschieden.",
    "Morgen regnet es im Norden, im Süden scheint bei milden Temperaturen die Sonne.",
    "In der Nacht gibt es Frost und Nebel, am Wochenende fällt in den Bergen Schnee.",
    "Die Zentralbank hat die Zinsen gesenkt, die Aktienkurse an der Börse stiegen deutlich.",
]
FERRY = {
    "de": "Im Hafen von Valdora ist die Fähre Marisol in Brand geraten. Die Feuerwehr rettete zweihundert "
    "Passagiere von dem brennenden Schiff. Das Feuer war im Maschinenraum der Fähre ausgebrochen.",
    "en": "The ferry Marisol has caught fire in the harbour of Valdora. Firefighters rescued two hundred "
    "passengers from the burning ship. The fire broke out in the engine room of the ferry.",
}
OTHER_ENGLISH = "Astronomers have found a comet that will pass the Earth next spring, bright enough to see."


def leaves(code):
    return {node for node in code["nodes"] if node % 2 == 0}


def test_a_released_german_deployment_gains_english_and_one_story_crosses_them(deployment, request):
    old = deployment.serve(*EAGER, "--language", "de", "--topics", 3, start=released(request, FORMAT_1))
    for number, text in enumerate(GERMAN):
        deployment.send({"id": f"de{number}", "text": text})
    deployment.assigned(len(GERMAN))
    with writer_held_back(deployment):
        deployment.send({"id": "ferry-de", "text": FERRY["de"], "source": "Nord"})
        deployment.flush()
        wait_for(lambda: not deployment.lag("embed", deployment.input), "vectors that no writer has taken")
        old.kill()
        old.ended()
    topics = {each["topic"]: each for each in deployment.records("topics")}
    live = {topic for topic, record in topics.items() if record["retired"] is None}

    service = deployment.serve("--language", "en,de")
    deployment.assigned(len(GERMAN) + 1)
    deployment.send({"id": "ferry-en", "text": FERRY["en"], "source": "North"})
    deployment.send({"id": "comet", "text": OTHER_ENGLISH, "language": "en-GB"})
    deployment.send({"id": "twin", "text": GERMAN[3]})
    deployment.send({"id": "de0", "text": GERMAN[0]})
    deployment.send({"id": "french", "text": "Le ferry est en feu", "language": "fr"})
    assigned = deployment.assigned(len(GERMAN) + 5)
    deployment.drain()
    assert service.stop() == 0

    german, english, comet, twin = (assigned[name] for name in ("ferry-de", "ferry-en", "comet", "twin"))
    assert [each["language"] for each in (german, english, comet, twin)] == ["de", "en", "en", "de"]
    story = deployment.records("stories")[-1]
    assert sorted(story["transcripts"]) == ["ferry-de", "ferry-en"] and english["story"] == story["story"]
    assert story["languages"].keys() == {"en", "de"} and story["headline"] in FERRY["en"]
    assert (assigned["french"]["language"], assigned["french"]["foreign"], assigned["french"]["topic"]) == (
        "fr",
        True,
        None,
    )

    codes = deployment.records("codes")
    assert len({each["tree_id"] for each in codes + list(assigned.values())}) == 1
    assert [each["id"] for each in codes].count("de0") == 1
    before, after = (code for code in codes if code["id"] in ("de3", "twin"))
    assert leaves(before) == leaves(after) != set()
    assert {each["topic"] for each in (german, english, twin)} <= live
    with State(deployment.state) as state:
        assert [each.id for each in find_mentions(state, "Torwart", Filter(language="de"))] == [
            "de3",
            "twin",
        ]

    worker = deployment.serve("--language", "de", role="embed").ready()
    assert "has served en,de, and this process serves de" in worker.log


@pytest.mark.parametrize("role", ["tree", "embed"])
def test_a_deployment_on_the_english_model_says_why_it_gains_no_language(deployment, role):
    assert deployment.serve(role="tree").ready().stop() == 0
    assert "knows only English" in last_line(deployment.serve("--language", "en,de", role=role))
