"""What one receiver has yet to be told."""

from collections import Counter, defaultdict
from collections.abc import Collection

from perchcast.records import Alert, Mention
from perchcast_stream.notify.receivers import Receiver

Key = tuple[str, int, int]
"""A mention's id, code revision and first character."""


class Inbox:
    """A watch may be given in another letter case, so what is kept here is checked again by `drop_others`."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver, self._folded = receiver, {each.casefold() for each in receiver.watches}
        self.alerts: list[Alert] = []
        self.mentions: dict[str, dict[Key, Mention]] = defaultdict(dict)
        self.in_adverts: Counter[str] = Counter()
        self._retracted: Counter[tuple[str, str]] = Counter()

    def __bool__(self) -> bool:
        return bool(self.alerts or any(self.mentions.values()))

    def add_alert(self, alert: Alert) -> None:
        if self._receiver.alerts or (alert.kind == "watch" and alert.key.casefold() in self._folded):
            self.alerts.append(alert)

    def add_mention(self, mention: Mention) -> None:
        """One that is `resent` is news only if it replaces one that was taken back before its delivery."""
        if (watch := mention.watch or "").casefold() not in self._folded:
            return
        key = mention.id, mention.code_revision, mention.char_start
        if mention.retracted:
            if self.mentions[watch].pop(key, None):
                self._retracted[watch, mention.id] += 1
        elif mention.routine:
            self.in_adverts[watch] += not mention.resent
        elif not mention.resent:
            self.mentions[watch][key] = mention
        elif self._retracted[watch, mention.id]:
            self._retracted[watch, mention.id] -= 1
            self.mentions[watch][key] = mention

    def drop_others(self, existing: Collection[str]) -> None:
        """Two clients' watches may differ only in case."""
        own = {meant(each, existing) or each for each in self._receiver.watches}
        self.alerts = [each for each in self.alerts if self._receiver.alerts or each.key in own]
        for kept in (self.mentions, self.in_adverts):
            for watch in kept.keys() - own:
                del kept[watch]
        self._retracted.clear()


def meant(given: str, existing: Collection[str]) -> str | None:
    """The watch of this very name, or else the only one that has it in another case."""
    alike = [each for each in existing if each.casefold() == given.casefold()]
    return given if given in alike else alike[0] if len(alike) == 1 else None
