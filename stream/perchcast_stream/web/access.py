"""Who may read the page and its API, and who may edit through them."""

import hmac
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from aiohttp import hdrs, web

from perchcast.commands import Command
from perchcast.records import Answer
from perchcast_stream.web.listening import EDIT_TOKEN_VARIABLE

EDITS_ARE_OFF = f"edits are off; to allow them, set {EDIT_TOKEN_VARIABLE} or --http-edit-token-file"


class Editing(NamedTuple):
    """The token that allows edits, and the way to apply one."""

    token: str
    apply: Callable[[Command], Awaitable[Answer]]


def has_token(request: web.Request, token: str) -> bool:
    """Whether the request carries this bearer token."""
    scheme, _, offered = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    same = hmac.compare_digest(offered.strip().encode(errors="replace"), token.encode())
    return same and scheme.lower() == "bearer"


def may_be_from_another_site(request: web.Request) -> bool:
    """Another site cannot send the token, but a proxy may add it to whatever the browser sends.

    Browsers name the sender's site over HTTPS and on loopback. Elsewhere, they send JSON to another site
    only after a CORS preflight request, which this server never grants.
    """
    elsewhere = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
    return elsewhere or request.content_type != "application/json"
