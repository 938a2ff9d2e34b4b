"""What an editor's corrections are worth: `python -m benchmarks.quality.edits DATA [--month january]`.

After half of the month, an editor who knows the labels corrects the five largest storylines, with the 20
merges and moves that set most airtime right.
"""

import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import television
from benchmarks.quality.storylines import aired, scores
from perchcast.commands import Command, Merge, Move
from perchcast.engine import offline
from perchcast.engine.pipeline import Engine
from perchcast.settings import Settings
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder

_STORYLINES, _EDITS, _LAST_DAY = 5, 20, "14"


def corrections(state: State, days: list[television.Day]) -> list[Command]:
    labels: dict[tuple[str, int], Counter] = defaultdict(Counter)
    for segment, clip, seconds in television.in_clips(state, days):
        if segment.story is not None and (line := state.stories[segment.story].storyline) is not None:
            labels["story", segment.story][clip.label] += seconds
            labels["storyline", line][clip.label] += seconds
    main = {key: own.most_common(1)[0] for key, own in labels.items()}
    lines = sorted((key for key in labels if key[0] == "storyline"), key=lambda key: -labels[key].total())
    homes = {main[key][0]: key[1] for key in reversed(lines[:_STORYLINES])}
    edits = []
    for (kind, number), (label, seconds) in main.items():
        line = number if kind == "storyline" else state.stories[number].storyline
        if kind == "storyline" and homes.get(label, line) != line:
            edits.append((seconds, Merge(kind, [number], homes[label])))
        elif label != main["storyline", line][0] and (label in homes or line in homes.values()):
            edits.append((seconds, Move("story", [number], "storyline", homes.get(label))))
    return [edit for _, edit in sorted(edits, key=lambda each: -each[0])[:_EDITS]]


def main() -> None:
    given, embedder = television.arguments(__doc__), Embedder()
    days = television.days(given.data, given.month)
    first, second = (
        [day for day in days if (day.transcript.time[8:10] > _LAST_DAY) == is_late] for is_late in (0, 1)
    )
    items = list(offline.embed_ahead(embedder, [day.transcript for day in days]))

    def engine_of(state: State) -> Engine:
        return Engine(state, Settings(), embedder.info, lambda: embedder)

    with tempfile.TemporaryDirectory() as folder:
        with State(Path(folder, "plain"), write=True) as state:
            (engine := engine_of(state)).add(items[: len(first)])
            engine.state.commit()
            engine.snapshot()
        shutil.copytree(Path(folder, "plain"), Path(folder, "edited"))
        with (
            State(Path(folder, "plain"), write=True) as plain,
            State(Path(folder, "edited"), write=True) as edited,
        ):
            print("first half, before:", scores(first, aired(plain)))
            engine, edits = engine_of(edited), corrections(edited, first)
            applied = [edit for edit in edits if engine.apply(edit)[-1].applied]
            print(f"first half, after {len(applied)} edits:", scores(first, aired(edited)))
            told = len(aired(plain))
            for title, state, own in (("without", plain, engine_of(plain)), ("with", edited, engine)):
                own.add(items[len(first) :])
                print(f"second half, {title} them:", scores(second, aired(state)[told:]), flush=True)
            wholes = {plain.storylines[e.ids[0]].whole: e.into for e in applied if isinstance(e, Merge)}
            joined = [
                with_edits.group == edited.storylines[wholes[without.group]].whole
                for without, with_edits in zip(aired(plain)[told:], aired(edited)[told:], strict=True)
                if without.group in wholes
            ]
            print(f"{sum(joined)} of the {len(joined)} later segments of a merged part joined the whole")


if __name__ == "__main__":
    main()
