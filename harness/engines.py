"""An engine that also serves the invented model, and short ways to its stories."""

from msgspec.structs import replace

from harness import invented
from perchcast.engine.pipeline import Engine
from perchcast.query.filters import Filter
from perchcast.query.groups import records
from perchcast.query.mentions import find_mentions
from perchcast.query.reader import Reader


class OpenEngine(Engine):
    def __init__(self, state, settings, model):
        super().__init__(state, settings, model, invented.Embedder if model == invented.MODEL else None)


def stories_in(state, where=None, order="newest", *, everything=False):
    """As `perchcast stories` lists them."""
    return Reader(state, where or Filter()).groups("story", order, everything=everything)


def published_stories(state):
    """The record of each story that consumers know, as it would be sent now."""
    return records(state, "story", [row for row in state.stories.after(-1, -1) if row.sent])


def watch_mentions(state, name, where=None):
    return find_mentions(state, None, replace(where or Filter(), watch=name))
