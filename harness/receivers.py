"""Real HTTP and SMTP servers that stand for a client's, and can refuse."""

import contextlib
import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller


@contextlib.contextmanager
def webhook(port, got, refusal=lambda text: None):
    """For `json://`. `refusal` gives a status for a message that is not to be taken."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not (status := refusal(text := f"{sent['title']}\n{sent['message']}")):
                got.append(text)
            self.send_response(status or 200)
            self.end_headers()
            self.wfile.write(f"not welcome at {self.path}".encode() if status else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@contextlib.contextmanager
def mail_server(port, got, refused=(), **limits):
    """`got` gains each mail's address, subject and HTML. `refused` maps addresses to replies."""

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address in refused:
                return refused[address]
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            got.append(f"{envelope.rcpt_tos[0]}\n{mail['subject']}\n{mail.get_body().get_content()}")
            return "250 OK"

    controller = Controller(Handler(), hostname="127.0.0.1", port=port, **limits)
    controller.start()
    try:
        yield
    finally:
        controller.stop()
