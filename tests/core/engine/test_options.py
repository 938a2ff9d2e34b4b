import pytest

from harness import invented
from harness.engines import OpenEngine
from perchcast import commands
from perchcast.engine import offline
from perchcast.engine.options import changed_options, require_same_options
from perchcast.errors import PerchcastError
from perchcast.query.corrections import list_edits
from perchcast.settings import Settings
from perchcast.state.store import State

FROM_FILE, FROM_DESK, OTHER = (tuple((str(n), "") for n in pair) for pair in ((0, 1), (2, 3), (4, 5)))


def given(**options):
    return Settings(**options, given=frozenset(options))


@pytest.fixture
def state(tmp_path):
    with State(tmp_path, write=True) as state:
        yield state


def start(state, **options):
    return OpenEngine(state, changed_options(state, given(**options)), invented.MODEL)


@pytest.fixture
def edited(state):
    """It was started with a file of categories, which the desk has replaced."""
    engine = start(state, categories=FROM_FILE, retention_days=90, timezone="UTC")
    assert offline.apply(engine, commands.SetCategories(["Weather", "Sport"])).applied
    return state


@pytest.mark.parametrize("is_from_format_3", [False, True])
def test_a_restart_with_unchanged_options_leaves_an_edit_standing(edited, is_from_format_3):
    edited.notes.delete(["options"] * is_from_format_3)
    for _ in range(2):
        assert start(edited, categories=FROM_FILE, retention_days=90).stats().categories == [
            "Weather",
            "Sport",
        ]


def test_a_changed_option_takes_effect_and_is_listed_after_the_edit_that_it_replaces(edited):
    engine = start(edited, categories=OTHER, retention_days=30)
    assert (engine.settings.categories, engine.settings.retention_days) == (OTHER, 30)
    assert list_edits(edited)[-1].message == "set the categories by --categories"
    assert start(edited, retention_days=90).settings.retention_days == 90


def test_a_standby_must_agree_with_the_state_or_with_the_options_that_it_was_last_given(edited):
    for options in ({}, {"categories": FROM_FILE, "retention_days": 90}, {"sample": Settings.sample}):
        require_same_options(edited, given(**options))
    with pytest.raises(PerchcastError, match="--retention-days, --timezone differ"):
        require_same_options(edited, given(retention_days=0.001, timezone="Asia/Tokyo"))


def test_configure_changes_what_a_standby_must_agree_with(edited):
    change = commands.Configure(given(retention_days=30, timezone="Asia/Tokyo").options())
    assert offline.apply(start(edited), change).message == "changed --retention-days, --timezone"
    assert (start(edited).settings.retention_days, edited.zone.name) == (30, "Asia/Tokyo")
    require_same_options(edited, given(retention_days=30))
    with pytest.raises(PerchcastError, match="--retention-days differs"):
        require_same_options(edited, given(retention_days=90))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"colour": 1},
        {"topics": "many"},
        {"topics": 0},
        {"timezone": "Nowhere"},
        {"categories": [["one", ""]]},
        {"fasttext_vectors": "/vectors.bin"},
    ],
)
def test_a_wrong_change_is_refused_and_changes_nothing(edited, options):
    before = start(edited).settings
    assert not offline.apply(start(edited), commands.Configure(options)).applied
    assert start(edited).settings == before
