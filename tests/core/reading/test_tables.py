import msgspec
import pytest

CLEAN = """id,date,source,text,label
a,2026-03-14,Radio,Rain at first,weather
b,2026-03-02,TV,Shares fell,markets
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("text", "text\0"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Transcript,,,,\nExported on Monday\n\n" + CLEAN,
        CLEAN.replace("id,date,source,text", "ID, Air Date ,STATION,Transcript"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("2026-03-14", "14/03/2026").replace("2026-03-02", "02/03/2026"),
        CLEAN.replace("2026-03-14", "3/14/26").replace("2026-03-02", "3/2/26"),
    ],
)
def test_a_spreadsheets_habits_change_nothing(read_well, saved):
    assert read_well("a.csv", saved) == read_well("a.csv", CLEAN)


def test_columns_fill_their_fields_and_the_rest_go_to_meta(read_well):
    [transcript] = read_well(
        "a.csv", 'Date,Time,lang,text,Desk\n2026-03-14,20:15,de,"Ja, ""so""\nist es",7\n'
    )
    assert (transcript.time, transcript.language) == ("2026-03-14T20:15:00", "de")
    assert (transcript.text, msgspec.json.decode(transcript.meta)) == ('Ja, "so"\nist es', {"Desk": "7"})


def test_a_table_without_a_text_column_names_the_option(read, read_well):
    table = "n;Said\n1;hello\n"
    assert "'n', 'Said'; name the right one with --text-column" in read("a.csv", table)[1][0].message
    assert read_well("a.csv", table, text_column="said")[0].text == "hello"


def test_a_single_column_needs_no_quotes(read_well):
    assert [t.text for t in read_well("a.csv", "text\nRain, then sun\nFog\n")] == ["Rain, then sun", "Fog"]


def test_bad_rows_are_named_by_line_and_the_rest_go_through(read):
    table = 'date,text\n,one\n,stray,comma\nsoon,bad date\n,"open quote\n,two\n'
    transcripts, problems = read("a.csv", table)
    assert [t.text for t in transcripts] == ["one", "two"]
    assert sorted(problem.line for problem in problems) == [3, 4, 5]


def test_a_cell_may_hold_a_long_broadcast(read_well):
    text = " ".join(map(str, range(40_000)))
    assert read_well("a.csv", f"id,text\na,{text}\n")[0].text == text


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("1200000", "1202500"),
        ("1200", "1202.5"),
        ("1.200,0", "1 202,5"),
        ("1.2E+03", "1.2025E+03"),
        ("00:20:00,000", "20:02.5"),
    ],
)
def test_timed_rows_are_cues_in_any_unit(cues, start, end):
    assert cues("a.csv", f"Start Time;End Time;Speaker;Text\n{start};{end};Ann;Good evening\n") == [
        (1200, 1202.5, "Ann", "Good evening")
    ]


def test_a_quotation_in_whispers_tsv_does_not_swallow_cues(cues):
    table = 'start\tend\ttext\n0\t900\t"We will\n900\t1500\t\n1500\t2000\twin"\n'
    assert cues("a.tsv", table) == [(0, 0.9, None, '"We will'), (1.5, 2, None, 'win"')]


def test_cues_are_gathered_by_recording_unless_the_ids_only_count_them(read_well):
    table = "id,start,text\n{},0,a\n{},2,b\n{},0,c\n"
    named = read_well("a.csv", table.format("mon", "mon", "tue"))
    assert [(t.id, t.full_text) for t in named] == [("mon", "a\nb"), ("tue", "c")]
    assert [t.full_text for t in read_well("a.csv", table.format(0, 1, 2))] == ["a\nb\nc"]


def test_a_broken_cue_time_is_reported_and_keeps_its_words(read):
    [transcript], [problem] = read("a.csv", "start,text\nn/a,one\n2,two\n")
    assert (transcript.full_text, problem.line) == ("one\ntwo", 2)


def test_whisper_cpps_backslashes_escape_quotes(cues):
    table = 'start,end,text\n0,4000," She said \\"go\\", and we went."\n4000,5000," Far.\\""\n'
    assert cues("a.csv", table) == [(0, 4, None, 'She said "go", and we went.'), (4, 5, None, 'Far."')]


def test_excels_serial_dates_and_escapes_are_undone(read_well):
    table = 'date;text\n46095;"Rain_x000D_\nfell_x000B_hard"\n46095,84375;Fog\n'
    assert [(t.time, t.text) for t in read_well("a.csv", table)] == [
        ("2026-03-14", "Rain\nfell hard"),
        ("2026-03-14T20:15:00", "Fog"),
    ]


def test_a_languages_name_gives_its_code(read_well):
    table = "language,text\n" + "".join(
        f"{name},a\n" for name in ("Welsh", "Deutsch", "lao", "en-GB", "Xyzzy")
    )
    assert [t.language for t in read_well("a.csv", table)] == ["cy", "de", "lo", "en-GB", "Xyzzy"]
