"""Invented transcripts, for the demo and for examples."""

from pathlib import Path

NEWSCASTS = Path(__file__).with_name("newscasts.jsonl")
"""Twelve timed bulletins on five recurring subjects. A ferry fire breaks in the last five."""

FLASHES = Path(__file__).with_name("flashes.jsonl")
"""Four short bulletins that follow them, on a blackout: enough for a story."""

ADVERTS = Path(__file__).with_name("adverts.jsonl")
"""One advert that airs three times after those."""
