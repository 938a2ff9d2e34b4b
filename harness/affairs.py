"""An invented week of news in plain English, with running affairs, for tests that need the real model."""

from perchcast.text.transcript import Transcript

SOURCES = "north", "south", "west"
_DAYS = {
    "fire": [
        "A wildfire has swept through the hills above Kestmoor, destroying dozens of homes. Firefighters say "
        "strong winds are driving the flames towards the town, and thousands of "
        "residents have been evacuated. "
        "The Kestmoor fire chief, Ada Quill, said the wildfire was out of control.",
        "Three people have died in the Kestmoor wildfire, which has now burned two "
        "hundred homes. Firefighters "
        "found the victims in a burnt house as the flames spread through the hills. "
        "Fire chief Ada Quill said "
        "evacuated residents could not return.",
        "Firefighters have contained the Kestmoor wildfire after rain fell on the burning hills. Evacuated "
        "residents are returning to homes destroyed by the flames. Quill said investigators were looking for "
        "the cause of the fire.",
    ],
    "strike": [
        "Train drivers have begun a national strike over pay, halting railway services across the country. "
        "The drivers' union leader, Tom Brask, said wages had fallen behind prices. Commuters found stations "
        "closed and trains cancelled.",
        "Talks to end the railway strike have collapsed after the union rejected a pay offer. Train drivers "
        "will stay on strike, and stations remain closed to commuters. Union leader "
        "Tom Brask called the wage "
        "offer an insult.",
        "Train drivers have voted to end their strike after winning a five percent "
        "pay rise. Railway services "
        "will resume and stations will reopen for commuters. Brask said the union had won fair wages.",
    ],
}
_ALONE = (
    "Archaeologists have unearthed a Roman mosaic beneath a vineyard. The "
    "museum will restore the ancient tiles.",
    "The Roman mosaic that archaeologists unearthed in a vineyard shows "
    "dolphins. Its ancient tiles go to a museum.",
)


def _retold(text: str, turn: int) -> str:
    """Another channel has the same lead, and says the rest in its own order, so that it is no repeat."""
    lead, *rest = text.split(". ")
    words = " ".join(rest).rstrip(".").split()
    return text if not turn else f"{lead}. " + " ".join(words[turn::2] + words[turn - 1 :: 2]) + "."


def week(first_day: int = 1) -> list[Transcript]:
    """Three days on which every source reports a wildfire and a strike. Only `west` reports a mosaic."""
    found = [
        Transcript(
            id=f"{affair}-{day}-{source}",
            text=_retold(text, turn),
            time=f"2026-03-{first_day + day:02}T{8 + 2 * turn:02}:00:00Z",
            source=source,
            title=f"{source.title()} news",
            url=f"https://example.org/{affair}/{day}/{source}",
        )
        for affair, days in _DAYS.items()
        for day, text in enumerate(days)
        for turn, source in enumerate(SOURCES)
    ]
    found += [
        Transcript(
            id=f"mosaic-{day}", text=text, time=f"2026-03-{first_day + day:02}T15:00:00Z", source="west"
        )
        for day, text in enumerate(_ALONE)
    ]
    return sorted(found, key=lambda each: each.time or "")
