"""Links to recordings."""

from urllib.parse import parse_qsl, quote, urlencode, urlsplit

MAX_URL_CHARACTERS = 2000
_YOUTUBE = {"youtube.com", "www.youtube.com", "m.youtube.com", "youtu.be"}


def web_address(url: object) -> str | None:
    """An http or https address, with whatever could end a link in HTML or Markdown escaped. Else None."""
    if not isinstance(url, str) or len(url) > MAX_URL_CHARACTERS or not url.strip().isprintable():
        return None
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return None
    return (
        quote(url.strip(), "%/:?#=&@+,;~!$") if parts.scheme in ("http", "https") and parts.hostname else None
    )


def link(url: str | None, second: float | None) -> str | None:
    """To one second of a recording: as YouTube takes it, or else as a media fragment.

    >>> link("https://youtu.be/abc?t=1", 75.5), link("https://example.org/news.mp4", 75.5)
    ('https://youtu.be/abc?t=75', 'https://example.org/news.mp4#t=75')
    """
    if url is None or second is None:
        return url
    if (parts := urlsplit(url)).hostname in _YOUTUBE:
        return parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | {"t": int(second)})).geturl()
    return parts._replace(fragment=f"t={int(second)}").geturl()
