import pytest

from perchcast.reading import read_paths
from perchcast.samples import NEWSCASTS
from perchcast.vectors.embedder import Embedder


@pytest.fixture(scope="session")
def embedder():
    return Embedder()


@pytest.fixture(scope="session")
def newscasts(embedder):
    """The invented newscasts, embedded by the default model."""
    return embedder.embed(list(read_paths([str(NEWSCASTS)])))
