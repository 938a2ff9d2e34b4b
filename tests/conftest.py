import functools
import gc

import psutil
import pytest

from harness import invented
from harness.engines import OpenEngine
from perchcast.reading import read_paths
from perchcast.samples import NEWSCASTS
from perchcast.settings import Settings
from perchcast.state.store import State
from perchcast.stories.routine import fit_invented
from perchcast.vectors.embedder import Embedder

_LONG_FILES = {"test_recovery.py", "test_upgrade.py", "test_delivery.py", "test_cluster.py"}
_GROWTH_BYTES = 400 * 2**20


@pytest.fixture(scope="session")
def _memory():
    return {"after collecting": 0}


@pytest.fixture(autouse=True)
def _free_dropped_engines(_memory):
    """Each is part of a cycle and holds an encoder, and Python seldom looks for cycles in a large heap."""
    if psutil.Process().memory_info().rss > _memory["after collecting"] + _GROWTH_BYTES:
        gc.collect()
        _memory["after collecting"] = psutil.Process().memory_info().rss


@pytest.fixture(scope="session")
def embedder():
    return Embedder()


@pytest.fixture(scope="session")
def newscasts(embedder):
    """The invented newscasts, embedded by the default model."""
    return embedder.embed(list(read_paths([str(NEWSCASTS)])))


@pytest.fixture
def open_engine(tmp_path):
    """Opens engines for the invented model, closing the one before. They share a folder unless given one."""
    opened = []

    def open_engine(folder=tmp_path / "state", model=invented.MODEL, **settings):
        for state in opened:
            state.close()
        opened.append(State(folder, write=True))
        return OpenEngine(opened[-1], Settings(**settings), model)

    yield open_engine
    for state in opened:
        state.close()


_cached_embedder, _cached_routine_fit = functools.cache(Embedder), functools.cache(fit_invented)
_cached_embedder.of = functools.cache(Embedder.of)


@pytest.fixture
def quick_fits(monkeypatch):
    """Estimators share each encoder and what is fitted from it alone, which takes most of a small fit."""
    monkeypatch.setattr("perchcast.estimator.Embedder", _cached_embedder)
    monkeypatch.setattr("perchcast.engine.groups.fit_invented", _cached_routine_fit)


def pytest_collection_modifyitems(items):
    """Mark what `scripts/test-quick` leaves out. Long files go first, or they would run alone last."""
    items.sort(key=lambda item: item.path.parent.name != "faults" and item.path.name not in _LONG_FILES)
    for item in items:
        starts_a_program = {"brokers", "cluster", "program", "guarded"}.intersection(item.fixturenames)
        if (
            starts_a_program
            or item.path.parent.name in ("deploy", "faults")
            or item.path.name == "test_kafka_commands.py"
        ):
            item.add_marker("outside")
