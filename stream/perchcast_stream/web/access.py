"""Who may read the page and its API."""

import base64
import hmac
import ipaddress

from aiohttp import hdrs, web

from perchcast_stream.web.listening import TOKEN_VARIABLE

NEEDS_TOKEN = f"beyond loopback the page needs a token; set {TOKEN_VARIABLE} or --http-token-file"


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def admit(request: web.Request, token: str | None) -> None:
    """Raise the refusal, unless the request has the token or, where there is none, is local."""
    if token is None:
        if not _is_local(request):
            raise web.HTTPForbidden(text=NEEDS_TOKEN)
    elif not hmac.compare_digest(_offered(request), token.encode()):
        raise web.HTTPUnauthorized(
            text="give the token as a bearer token, or as the password for any user name",
            headers={hdrs.WWW_AUTHENTICATE: 'Basic realm="Perchcast"'},
        )


def _is_local(request: web.Request) -> bool:
    """The name counts too: another site can point its own name at loopback, and read through a browser."""
    try:
        return is_loopback(request.remote or "") and is_loopback(request.url.host or "")
    except ValueError:
        return False


def _offered(request: web.Request) -> bytes:
    scheme, _, value = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
        return value.strip().encode() if scheme.lower() == "bearer" else b""
    except ValueError:
        return b""
