import pytest

from perchcast.reading import Problem, read_paths


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.fixture
def read(save):
    """Save a file and read it, giving its transcripts and its problems."""

    def read(name, content, **options):
        items = list(read_paths([save(name, content)], **options))
        problems = [item for item in items if isinstance(item, Problem)]
        return [item for item in items if not isinstance(item, Problem)], problems

    return read


@pytest.fixture
def read_well(read):
    def read_well(name, content, **options):
        transcripts, problems = read(name, content, **options)
        assert problems == []
        return transcripts

    return read_well


@pytest.fixture
def cues(read_well):
    """The cues of a file's only transcript, each as (start, end, speaker, text)."""

    def cues(name, content):
        [transcript] = read_well(name, content)
        return [(cue.start, cue.end, cue.speaker, cue.text) for cue in transcript.cues]

    return cues
