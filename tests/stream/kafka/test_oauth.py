import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from perchcast_stream.kafka import oauth


@pytest.fixture
def provider(monkeypatch):
    """Its `answers` are given in turn, each a status and a body. `now` is the client's clock."""
    own = SimpleNamespace(answers=[], now=0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = own.answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(oauth, "time", SimpleNamespace(monotonic=lambda: own.now))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        own.client = oauth.ClientCredentials({}, f"http://127.0.0.1:{server.server_port}/", "news", "secret")
        yield own
        server.shutdown()


def tokens(client, count=1):
    async def together():
        return await asyncio.gather(*(client.token() for _ in range(count)))

    return asyncio.run(together())


def test_connections_share_a_token_and_keep_it_through_a_failed_renewal_until_it_expires(provider):
    provider.answers += [(200, {"access_token": "first", "expires_in": 100}), (503, {}), (503, {})]
    assert tokens(provider.client, 8) == ["first"] * 8
    provider.now = 90
    assert tokens(provider.client, 8) == ["first"] * 8 and len(provider.answers) == 1
    provider.now = 101
    with pytest.raises(oauth.NoToken, match="HTTP 503"):
        tokens(provider.client)


def test_a_refusal_has_the_providers_words(provider):
    provider.answers += [(400, {"error": "invalid_scope", "error_description": "kafka is unknown"})]
    with pytest.raises(oauth.NoToken, match="invalid_scope kafka is unknown"):
        tokens(provider.client)
