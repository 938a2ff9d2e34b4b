"""The paper's own recipe."""

import numpy as np
import pytest

from benchmarks.papers.literal import literal_trials
from harness import invented
from perchcast.study.grid import Study


@pytest.mark.parametrize("source", ["lda", "online-lda", "lsa", "joint"])
def test_plain_k_means_on_unchanged_concepts_separates_plain_subjects(open_engine, source):
    engine, items = open_engine(), invented.stream(range(3), 150)
    engine.add(items)
    study = Study(engine.state, {item.transcript.id: item.transcript.id[0] for item in items})
    [trial] = literal_trials(study, source, [5], [3], 0)
    assert trial.cell.accuracy > 0.95
    assert trial.points.shape == (150, 5)
    if source != "lsa":
        assert np.allclose(trial.points.sum(axis=1), 1, atol=1e-3)
