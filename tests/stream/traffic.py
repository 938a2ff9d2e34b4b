"""Input for the service's tests."""

from functools import cache

from perchcast.reading import read_paths
from perchcast.samples import NEWSCASTS

EAGER = ("--recluster-seconds", 0.5)


@cache
def _sentences():
    cues = [cue.text for transcript in read_paths([str(NEWSCASTS)]) for cue in transcript.cues]
    return [" ".join(text.split()[:14]) for text in cues if len(text.split()) >= 8]


def sentence(number):
    return _sentences()[number % len(_sentences())]


def send_some(deployment, count, first=0):
    for number in range(first, first + count):
        deployment.send({"id": f"t{number}", "text": sentence(number)})
    deployment.flush()


def code_ids(deployment):
    return sorted(code["id"] for code in deployment.records("codes"))


def ids(count):
    return sorted(f"t{number}" for number in range(count))


def last_line(process):
    """What a process said as it gave up."""
    assert process.ended() == 1, process.log
    assert "Traceback" not in process.log
    assert process.lines[-1].startswith("perchcast: "), process.log
    return process.lines[-1]
