import time

import pytest

from harness import invented
from perchcast import commands
from perchcast.engine import offline
from perchcast.errors import Unusable

AIRED = {"source": "north", "time": "2026-03-01T20:00Z"}


def airing(name="a", seed=0, **fields):
    return invented.transcript(name, 0, seed=seed, **fields)


@pytest.fixture
def engine(open_engine):
    engine = open_engine(retention_days=5)
    list(offline.discover(engine, [airing(**AIRED)]))
    return engine


@pytest.mark.parametrize("name", ["a", "another", "file.txt@3710f1ce133b"])
@pytest.mark.parametrize(
    "fields", [AIRED, {}, {"source": "NORTH", "time": "2026-03-01T21:00+01:00"}, {"time": "2026-03-01"}]
)
def test_an_erased_airing_is_refused_under_any_id(engine, name, fields):
    offline.apply(engine, commands.Delete(["a"]))
    with pytest.raises(Unusable) as refusal:
        engine.add([airing(name, **fields)])
    assert refusal.value.reason == "erased" and not len(engine.state.transcripts)


@pytest.mark.parametrize(
    "other",
    [
        airing(seed=1, **AIRED),
        airing(**AIRED | {"source": "south"}),
        airing(**AIRED | {"time": "2026-03-02"}),
    ],
)
def test_another_airing_is_taken_and_lifts_no_refusal(engine, other):
    offline.apply(engine, commands.Delete(["a"]))
    assert engine.add([other])
    with pytest.raises(Unusable):
        engine.add([airing(**AIRED)])


def test_the_versions_that_it_had_corrected_are_refused_too(engine):
    engine.add([airing(seed=1, **AIRED), airing(seed=2, **AIRED)])
    offline.apply(engine, commands.Delete(["a"]))
    for seed in range(3):
        with pytest.raises(Unusable):
            engine.add([airing(seed=seed, **AIRED)])


def test_the_refusal_outlasts_retention(engine, monkeypatch):
    offline.apply(engine, commands.Delete(["a"]))
    later = time.time() + 100 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    engine.run_background_step()
    with pytest.raises(Unusable):
        engine.add([airing(**AIRED)])


def test_allow_again_lifts_the_refusal_and_restores_nothing(engine):
    assert not offline.apply(engine, commands.Delete(["a"], allow_again=True)).applied
    engine.add([airing("copy", **AIRED)])
    offline.apply(engine, commands.Delete(["a", "copy"]))
    assert offline.apply(engine, commands.Delete(["a"], allow_again=True)).applied
    assert not len(engine.state.transcripts)
    assert engine.add([airing(**AIRED)]) and len(engine.state.transcripts) == 1
