"""Short runs of the fault driver."""

import pytest

from harness.cluster import local_cluster
from harness.deployment import Deployment
from tests.faults.driver import FAULTS, Run, shuffled_faults


@pytest.mark.timeout(1800)
def test_nothing_is_lost_or_doubled_under_every_kind_of_fault():
    with local_cluster(1) as cluster, Deployment(cluster.address, cluster.folder) as deployment:
        run = Run(deployment, cluster, seed=1, without=None)
        run.strike(shuffled_faults(len(FAULTS), seed=1), transcripts=900)
        assert run.check() == []


@pytest.mark.parametrize(
    ("guard", "fault"), [("chains", "kill_worker_in:delivered"), ("journal", "kill_writer_in:store")]
)
def test_the_checker_fails_when_a_guard_is_taken_out(deployment, guard, fault):
    run = Run(deployment, None, seed=2, without=guard)
    run.strike([fault], transcripts=300)
    assert any(problem.startswith("doubled") for problem in run.check())
