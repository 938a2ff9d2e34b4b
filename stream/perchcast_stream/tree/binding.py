"""Which deployment a state belongs to."""

import msgspec

from perchcast.state.database import Database
from perchcast.state.identity import CLUSTER


class Binding(msgspec.Struct, frozen=True):
    """`history` is new each time a state is adopted, which tells apart deployments that reuse a name."""

    cluster: str
    name: str
    history: str


def binding_of(db: Database) -> Binding | None:
    return msgspec.convert(db.note(CLUSTER), Binding | None)
