import pytest

from perchcast.errors import PerchcastError
from perchcast_stream.web import listening
from perchcast_stream.web.api import QUESTIONS

TOKEN, EDIT_TOKEN = "a-token-for-these-tests", "another-token-that-edits"


def test_a_states_own_token_is_made_once_and_kept_from_other_users(tmp_path):
    token = listening.own_token(tmp_path / "state")
    assert len(token) == 32 and listening.own_token(tmp_path / "state") == token
    assert listening.own_token(tmp_path / "other") != token
    assert (tmp_path / "state" / "token").stat().st_mode & 0o777 == 0o600


def test_a_folder_that_cannot_hold_a_token_gets_one_for_the_run(tmp_path):
    (tmp_path / "file").touch()
    assert len({listening.own_token(tmp_path / "file" / "state") for _ in range(2)}) == 2


@pytest.mark.parametrize("offered", ["", "Bearer", "Bearer wrong", "Bearer é", f"Basic {TOKEN}"])
def test_with_a_token_the_page_and_every_question_need_it(host, offered):
    site = host(token=TOKEN)
    for path in ["", *(f"api/{name}" for name in QUESTIONS)]:
        answer = site.get(path, {"Authorization": offered})
        assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, 'Bearer realm="Perchcast"')


def test_the_token_admits_under_any_name(host):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "news.example"}
    assert host(token=TOKEN).get("api/overview", headers).json["transcripts"] == 13


def test_the_guard_leaves_the_applications_other_routes_open(host):
    assert host(token=TOKEN).get("healthz").status == 200
    assert host().get("healthz", {"Host": "news.example"}).status == 200


def test_answers_and_refusals_forbid_other_hosts_and_sniffing(host):
    site = host()
    for path in ("", "static/main.js", "api/overview", "api/hits"):
        headers = site.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_the_token_comes_from_a_file_before_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv(listening.TOKEN_VARIABLE, raising=False)
    assert listening.read_token(None) is None
    monkeypatch.setenv(listening.TOKEN_VARIABLE, TOKEN.upper())
    (file := tmp_path / "token").write_text(TOKEN + "\n")
    assert (listening.read_token(None), listening.read_token(file)) == (TOKEN.upper(), TOKEN)


@pytest.mark.parametrize("content", ["", "hunter2", f"{TOKEN}\n{TOKEN}", TOKEN + "é"])
def test_an_unfit_token_is_refused_without_being_shown(tmp_path, content):
    (file := tmp_path / "token").write_text(content, "utf-8")
    with pytest.raises(PerchcastError, match="16 or more ASCII") as refusal:
        listening.read_token(file)
    assert "hunter2" not in str(refusal.value)
    assert TOKEN not in str(refusal.value)


MUTE = {"command": "mute", "kind": "story", "ids": [999]}  # refused by the engine, once it gets that far


def test_edits_are_off_without_an_edit_token(host):
    answer = host(token=TOKEN).post(MUTE, TOKEN)
    assert answer.status == 403 and "PERCHCAST_HTTP_EDIT_TOKEN" in answer.json["error"]


@pytest.mark.parametrize(
    ("reading", "offered", "status"),
    [
        (TOKEN, TOKEN, 403),
        (TOKEN, "", 401),
        (None, "", 403),
        (TOKEN, EDIT_TOKEN, 400),
        (None, EDIT_TOKEN, 400),
    ],
)
def test_only_the_edit_token_edits(host, own_desk, reading, offered, status):
    answer = host(own_desk, token=reading, edit_token=EDIT_TOKEN).post(MUTE, offered)
    assert answer.status == status
    assert ("there is no story 999" in answer.json["error"]) == (offered == EDIT_TOKEN)


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain"},
        {"Content-Type": "application/x-www-form-urlencoded"},
    ],
)
def test_no_other_site_can_edit_even_where_a_proxy_adds_the_token(host, own_desk, headers):
    site = host(own_desk, edit_token=EDIT_TOKEN)
    answer = site.post({"command": "remove_watch", "name": "Ferry"}, EDIT_TOKEN, **headers)
    assert answer.status == 403 and "Access-Control-Allow-Origin" not in answer.headers
    assert [watch["name"] for watch in site.get("api/watches").json] == ["Ferry"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{", "no valid command"),
        ('{"command": "drop"}', "no valid command"),
        (" " * 2**20, "at most 500,000 bytes"),
    ],
    ids=["broken", "unknown", "large"],
)
def test_a_faulty_command_gets_its_reason(host, own_desk, body, message):
    answer = host(own_desk, edit_token=EDIT_TOKEN).post(body, EDIT_TOKEN)
    assert answer.status == 400 and message in answer.json["error"]


def test_the_two_tokens_must_differ(monkeypatch):
    monkeypatch.setenv(listening.EDIT_TOKEN_VARIABLE, TOKEN)
    assert listening.read_edit_token(None, None) == TOKEN
    with pytest.raises(PerchcastError, match="must differ"):
        listening.read_edit_token(None, TOKEN)
