"""A writer for the demo, whose input has an end."""

import asyncio

from perchcast.topics.schedule import Action, Flow
from perchcast_stream.tree.stage import TreeStage
from perchcast_stream.tree.writer import Writer


def finite_stage(messages: int) -> type[TreeStage]:
    """A stage that serves this many messages as `discover` would, and ends once they are clustered."""

    class FiniteStage(TreeStage):
        async def _write(self, writer: Writer, stopping: asyncio.Event) -> None:
            while not stopping.is_set():
                flow = Flow.ENDED if writer.intake.messages >= messages else Flow.FINITE
                if flow is Flow.ENDED and writer.engine.next_action(flow) is Action.TAKE:
                    return
                await writer.turn(flow)

    return FiniteStage
