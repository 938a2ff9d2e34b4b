import gzip
import hashlib
import io
import subprocess
import sys
import time

import msgspec
import pytest

from perchcast.errors import PerchcastError
from perchcast.reading import Problem, read_paths
from perchcast.reading.ids import is_made
from perchcast.reading.messages import parse_message
from perchcast.samples import NEWSCASTS

FILES = {
    "a.srt": "1\n00:00:01,000 --> 00:00:03,000\nThe café opens\n",
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:03.000\nThe café opens\n",
    "a.tsv": "start\tend\ttext\n1000\t3000\tThe café opens\n",
    "a.csv": "text,label\nThe café opens,food\n",
    "a.json": '{\n "segments": [{"start": 1, "end": 3, "text": " The café opens"}]\n}',
    "a.jsonl": '{"text": "The café opens", "label": "food"}\n',
    "a.md": "**Ann Lee:** The *café* opens\n\n**Ann Lee:** (Laughter)\n",
    "a.txt": "The café opens\n",
}
each_format = pytest.mark.parametrize("name", FILES)


@pytest.fixture
def pipe(monkeypatch):
    def pipe(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return list(read_paths(["-"]))

    return pipe


@each_format
@pytest.mark.parametrize(
    "resave",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"\n\n{text}\n\n".encode(),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["plain", "bom", "crlf", "cr", "blank-lines", "gzip"],
)
def test_a_format_gives_its_words_however_it_is_saved_or_piped(read_well, pipe, name, resave):
    content = resave(FILES[name])
    assert [t.full_text for t in read_well(name, content) + pipe(content)] == ["The café opens"] * 2


@each_format
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_must_be_named(read, read_well, name, encoding):
    content = FILES[name].encode(encoding)
    transcripts, problems = read(name, content)
    assert not transcripts and "--encoding" in problems[0].message
    assert read_well(name, content, encoding=encoding)[0].full_text == "The café opens"


@each_format
def test_what_is_read_is_a_message_that_reads_the_same_again(read_well, name):
    [transcript] = read_well(name, FILES[name])
    message = msgspec.json.encode(transcript)
    assert msgspec.json.encode(read_well("again.jsonl", message)[0]) == message
    assert msgspec.json.encode(parse_message(message, "unused")) == message


def test_an_unknown_encoding_stops_everything():
    with pytest.raises(PerchcastError, match="--encoding"):
        list(read_paths(["-"], encoding="rot13"))


def test_a_folder_is_read_in_order_without_hidden_or_foreign_files(save, tmp_path):
    for name in ("b.txt", "A.TXT", "deeper/c.txt", ".hidden.txt", ".git/d.txt", "audio.mp3"):
        save(name, name)
    assert [t.text for t in read_paths([str(tmp_path)])] == ["A.TXT", "b.txt", "deeper/c.txt"]


def test_a_folder_with_nothing_to_read_says_so(tmp_path):
    [problem] = read_paths([str(tmp_path)])
    assert ".srt" in problem.message


def test_bad_files_are_named_and_the_rest_go_through(save, tmp_path):
    bad = [str(tmp_path / "missing.txt"), save("cut.txt.gz", gzip.compress(b"words" * 99)[:-9])]
    *problems, transcript = read_paths([*bad, save("good.txt", "fine")])
    assert [problem.name for problem in problems] == bad
    assert transcript.text == "fine"


def test_ids_differ_between_files_and_survive_an_edit_and_a_change_of_folder(save, tmp_path, monkeypatch):
    paths = [save(name, "same") for name in ("one/news.txt", "two/news.txt", "one/news.md")]
    ids = [t.id for t in read_paths(paths)]
    assert len(set(ids)) == 3
    save("one/news.txt", "corrected")
    monkeypatch.chdir(tmp_path / "one")
    assert next(read_paths(["news.txt"])).id == ids[0]


def test_only_ids_from_a_path_are_path_made(save, pipe):
    path = save("to@day.csv", "id,text\n,one\nnews@example.org,two\n")
    made, own = read_paths([path])
    assert made.id == f"to@day.csv@{hashlib.blake2b(path.encode(), digest_size=6).hexdigest()}#1"
    assert [is_made(t.id) for t in (made, own, *pipe(b"three"))] == [True, False, True]


def test_piped_ids_follow_the_content(pipe):
    first, again, other = (pipe(b'{"text": "%s"}\n' % text * 2) for text in (b"a", b"a", b"b"))
    assert [t.id for t in first] == [t.id for t in again]
    assert len({t.id for t in first + other}) == 4


def test_a_live_pipe_is_read_as_it_arrives_and_without_the_heavy_libraries():
    program = (
        "import sys; from perchcast.reading import read_paths;"
        "print(next(read_paths(['-'])).text, {'torch', 'numba', 'sklearn', 'ttconv', 'pysubs2', 'webvtt',"
        "'defusedxml', 'jmespath', 'langcodes', 'markdown_it'} & set(sys.modules))"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1, text=True) as process:
        process.stdin.write('{"text": "early"}\n')
        process.stdin.flush()
        process.wait(60)
        assert process.stdout.read() == "early set()\n"


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv", "a.srt"])
@pytest.mark.parametrize("filler", [b"a", b"\n"])
def test_a_gzip_bomb_is_refused_without_unpacking_it(read, name, filler):
    gigabyte = gzip.compress(filler * 2**20) * 1024
    started = time.process_time()
    transcripts, [problem] = read(name + ".gz", gigabyte)
    assert not transcripts and "reading stopped" in problem.message
    assert time.process_time() - started < 10


def test_an_empty_text_is_a_transcript_but_an_empty_table_is_a_failed_export(read):
    assert read("a.txt", "")[0][0].text == ""
    assert read("a.csv", "")[1][0].message == "the file is empty"


def test_a_problem_prints_like_a_compiler_error():
    assert str(Problem("a.csv", 3, "bad")) == "a.csv:3: bad"
    assert str(Problem("a.csv", None, "bad")) == "a.csv: bad"


def test_the_sample_newscasts_are_marked_as_invented_and_break_one_story_late():
    bulletins = list(read_paths([str(NEWSCASTS)]))
    assert all(msgspec.json.decode(bulletin.meta) == {"invented": True} for bulletin in bulletins)
    assert ["ferry" in bulletin.full_text for bulletin in bulletins] == [False] * 7 + [True] * 5
