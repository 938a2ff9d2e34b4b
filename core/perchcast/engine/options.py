"""Which of a process's options change a state. Only those that differ from last time do."""

from dataclasses import replace
from typing import Any

import msgspec

from perchcast.categories.lists import read_categories
from perchcast.engine import edit_log
from perchcast.engine.reversals import RestoreCategories
from perchcast.errors import PerchcastError
from perchcast.settings import NAMES, Settings
from perchcast.state.identity import SETTINGS, remembered_settings
from perchcast.state.snapshots import require_budget
from perchcast.state.store import State

CATEGORIES = "the categories"
"""As the target of an edit."""
_GIVEN = "options"


def changed_options(state: State, settings: Settings) -> Settings:
    """Note the given options, and keep only those that have changed. So an edit outlasts a restart."""
    changed, before = _differing(state, settings), remembered_settings(state)
    state.notes.set(_GIVEN, _last_given(state) | settings.options())
    if "categories" in changed and state.edits.about(CATEGORIES):
        reversal = RestoreCategories(list(before.categories))
        edit_log.record(state, "set the categories by --categories", [CATEGORIES], [reversal])
    return replace(settings, given=frozenset(changed))


def require_same_options(state: State, settings: Settings) -> None:
    """Refuse a standby whose options would change the deployment."""
    if changed := _differing(state, settings):
        raise PerchcastError(
            f"this standby's {as_options(changed)} {'differ' if changed[1:] else 'differs'} from the "
            "deployment's; give it the same, or change the deployment first with `perchcast configure`"
        )


def configure(state: State, options: dict[str, Any]) -> None:
    """Store other settings, for the next engine. Raises `PerchcastError` before it changes anything."""
    if not options or options.keys() - set(NAMES):
        raise PerchcastError(f"give one or more of these options: {as_options(NAMES)}")
    if options.get("fasttext_vectors"):
        raise PerchcastError("--fasttext-vectors is a file of the writer's, so give it to `serve`")
    try:
        settings = Settings.from_note(remembered_settings(state).note() | options)
    except (msgspec.ValidationError, TypeError) as error:
        raise PerchcastError(f"these are no valid options: {str(error)[:200]}") from None
    if settings.categories:
        read_categories(": ".join(each) for each in settings.categories)
    require_budget(state, settings.tree_mb)
    state.notes.set(_GIVEN, _last_given(state) | replace(settings, given=frozenset(options)).options())
    state.notes.set(SETTINGS, settings.note())
    state.set_zone(settings.timezone or state.zone.name)


def as_options(names: list[str]) -> str:
    return ", ".join("--" + name.replace("stop_words", "stop_word").replace("_", "-") for name in names)


def _differing(state: State, settings: Settings) -> list[str]:
    current, last = remembered_settings(state).options(), _last_given(state)
    given = settings.options()
    return [name for name, value in given.items() if value not in (current[name], last.get(name, ...))]


def _last_given(state: State) -> dict[str, Any]:
    """Where no categories were noted, they are those that the first edit replaced."""
    noted = state.notes.get(_GIVEN, dict[str, Any]) or {}
    first = next((row.reversal for row in state.edits.about(CATEGORIES) if row.reversal), None)
    return ({"categories": msgspec.json.decode(first)[0]["categories"]} if first else {}) | noted
