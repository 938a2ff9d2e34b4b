"""How much of podcasts' adverts is routine: `python -m benchmarks.quality.adverts DATA [--tuning]`."""

import argparse
from pathlib import Path

from benchmarks import corpora
from perchcast.records import Assignment
from perchcast.vectors.embedder import Embedder


def podcasts(data: Path, *, tuning: bool) -> list[dict]:
    """Every other show is for tuning. The two from one publisher stay together."""
    rows = corpora.rows(data, "podcast_adverts")
    shows = sorted({row["source"][:8] for row in rows}, key=str.lower)
    return [row for row in rows if (shows.index(row["source"][:8]) % 2 == 1) == tuning]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    rows, caught, total, wrong, other = podcasts(given.data, tuning=given.tuning), 0.0, 0.0, 0.0, 0.0
    with corpora.fresh_engine("podcast_adverts") as engine:
        for row, item in zip(rows, corpora.embed_all(Embedder(), rows), strict=True):
            (assignment,) = (each for each in engine.add([item]) if isinstance(each, Assignment))
            for each in assignment.segments:
                inside = sum(
                    max(0, min(each.end, ad["end"]) - max(each.start, ad["start"])) for ad in row["adverts"]
                )
                caught, total = caught + inside * each.routine, total + inside
                outside = each.end - each.start - inside
                wrong, other = wrong + outside * each.routine, other + outside
    print(
        f"Routine: {caught / total:.1%} of {total / 60:.0f} minutes of adverts, and "
        f"{wrong / other:.1%} of the rest"
    )


if __name__ == "__main__":
    main()
