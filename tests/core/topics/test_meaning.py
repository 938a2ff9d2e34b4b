"""Ids keep their meaning on text that people wrote: the docstrings of Python's own library."""

import ast
import random
import sysconfig
from pathlib import Path

import pytest

from harness.meaning import Heard
from perchcast.text.transcript import Transcript

SAMPLE = 100
NOTICED_WITHIN = 30  # segments; until a turn is noticed, there are no other ids to give


def docstrings(modules, count):
    """The openings of so many distinct docstrings, from each module alike."""
    chosen = []
    for module in modules:
        root, texts = Path(sysconfig.get_path("stdlib"), module), set()
        for file in [root] if root.is_file() else root.glob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    words = (ast.get_docstring(node) or "").partition(">>>")[0].split()[:30]
                    texts |= {" ".join(words)} if len(words) >= 10 else set()
        chosen += random.Random(0).sample(sorted(texts), count // len(modules))
    random.Random(0).shuffle(chosen)
    return [Transcript(id=f"{modules[0]}-{number}", text=text) for number, text in enumerate(chosen)]


@pytest.fixture(scope="module")
def parts(embedder):
    """A sample of three subjects, three samples of two others, and a sample of the first three."""
    own = embedder.embed(docstrings(["_pydecimal.py", "turtle.py", "logging/__init__.py"], 2 * SAMPLE))
    return own[:SAMPLE], embedder.embed(docstrings(["asyncio", "email"], 3 * SAMPLE)), own[SAMPLE:]


@pytest.mark.parametrize("count", [None, 3])
def test_silent_subjects_take_in_nothing_else_and_get_their_ids_back(open_engine, embedder, parts, count):
    heard = Heard(open_engine(model=embedder.info, sample=SAMPLE, topics=count), *parts)
    first, others, again = parts
    back, taken = heard.returned(first, others[NOTICED_WITHIN:], again)
    # These subjects are close and the sample is small, so there is more room than the benchmark has.
    assert back >= 0.75
    assert taken <= 0.2


@pytest.mark.parametrize("count", [None, 3])
def test_old_segments_still_fit_their_labels_after_the_stream_has_turned(open_engine, embedder, parts, count):
    first, others, _ = parts
    heard = Heard(open_engine(model=embedder.info, sample=SAMPLE, topics=count), first, others)
    then, final = heard.label_fit(first)
    assert then > 0.5
    assert final >= 0.9 * then
