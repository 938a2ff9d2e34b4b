from tests.faults.standbys import StandbyRun


def test_a_standby_takes_over_and_all_copies_end_equal(deployment):
    run = StandbyRun(deployment, None, 3, None)
    run.strike(["stop_writer", "cut_behind_a_copy", "pause_writer", "kill_writer_in:store"], transcripts=200)
    assert run.check() == []
