"""The page and its JSON API, which both `serve` and `view` host."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp.web import Application

    from perchcast.codes.tree import Tree
    from perchcast.vectors.embedder import Embedder
    from perchcast_stream.web.access import Editing


def add_page(
    app: "Application",
    folder: Path,
    *,
    token: str,
    tree: Callable[[], "Tree | None"],
    embedder: "Embedder | None",
    age: Callable[[], float] = float,
    editing: "Editing | None" = None,
) -> None:
    """Host the state in `folder`. The application's other routes stay as open as they were.

    `tree` is called from worker threads, and gives None while the state is not to be read. Without an
    embedder, the first search by meaning loads the state's. Without `editing`, the page only reads.
    """
    from perchcast_stream.web.answering import Answerer  # here, because every command imports `listening`
    from perchcast_stream.web.routes import add_routes

    add_routes(app, Answerer(folder, tree, embedder), token, editing, age)
