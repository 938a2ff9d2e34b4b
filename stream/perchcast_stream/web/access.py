"""Who may read the page and its API."""

import hmac
import ipaddress

from aiohttp import hdrs, web

from perchcast_stream.web.listening import TOKEN_VARIABLE

NEEDS_TOKEN = f"beyond loopback the page needs a token; set {TOKEN_VARIABLE} or --http-token-file"


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_local(request: web.Request) -> bool:
    """The name counts too: another site can point its own name at loopback, and read through a browser."""
    try:
        return is_loopback(request.remote or "") and is_loopback(request.url.host or "")
    except ValueError:
        return False


def has_token(request: web.Request, token: str) -> bool:
    """Whether the request carries this bearer token."""
    scheme, _, offered = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    same = hmac.compare_digest(offered.strip().encode(errors="replace"), token.encode())
    return same and scheme.lower() == "bearer"
