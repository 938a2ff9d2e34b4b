"""The `evaluate` command."""

import importlib.util
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import msgspec
import typer
from rich.console import Console
from rich.progress import track

from perchcast.errors import PerchcastError
from perchcast.settings import ConceptSource, Settings
from perchcast_stream.cli import options, tables
from perchcast_stream.cli.discover import embedded, open_embedder
from perchcast_stream.cli.inputs import FileOptions, Inputs, Paths, with_file_options

if TYPE_CHECKING:
    from perchcast.engine.pipeline import Engine
    from perchcast.study.grid import Cell, Study, Trial
    from perchcast.vectors.embedded import Embedded

_EXTRAS = {"fasttext": "gensim", "lda": "tomotopy", "tree-lda": "tomotopy"}
_SHOWN, _BATCH = 15, 500


@with_file_options
def evaluate(
    paths: Paths,
    file_options: FileOptions,
    sources: Annotated[
        str | None, options.option("sources", "Concept sources, by commas.", show_default="all installed")
    ] = None,
    resolutions: Annotated[str, options.option("resolutions", "Values of p.")] = "5,10,20,50,100",
    topic_counts: Annotated[str, options.option("topic-counts", "Values of k.")] = "2-15",
    label_field: Annotated[
        str, options.option("label-field", "The column, or field of `meta`, that holds true classes.")
    ] = "label",
    plots: Annotated[
        Path, options.option("plots", "The folder for the heat maps and the scatter.", file_okay=False)
    ] = Path("perchcast-plots"),
    as_json: options.Json = False,
    language: options.Language = None,
    model: options.Model = None,
    backend: options.Backend = "auto",
    threads: options.Threads = None,
) -> None:
    """Score every concept source, resolution and number of topics on some files, and recommend settings."""
    from perchcast.engine.pipeline import Engine
    from perchcast.state.store import State
    from perchcast.study.grid import Study

    grid = _sources(sources), _numbers(resolutions, "resolution"), _numbers(topic_counts, "topics")
    inputs = Inputs(paths, file_options)
    embedder = open_embedder(None, model, language, backend, threads)
    with tempfile.TemporaryDirectory() as folder, State(Path(folder), write=True) as state:
        engine = Engine(state, Settings(), embedder.info)
        study = Study(state, _add(engine, embedded(embedder, inputs), label_field))
    cells, best = _run(study, *grid)
    if as_json:
        tables.print_json(cells)
    else:
        _print_best(cells, best.cell.topics)
    cell = best.cell
    reason = "the best AMI" if cell.ami is not None else "no labels: the data's own k, best shared silhouette"
    advice = f"--concepts {cell.concepts} --resolution {cell.resolution} --topics {cell.topics}"
    typer.echo(f"\nRecommended: {advice} ({reason})", err=as_json)
    _draw(study, cells, best, plots)
    raise typer.Exit(inputs.exit_status)


def _sources(given: str | None) -> list[ConceptSource]:
    known = get_args(ConceptSource)
    if given is None:
        return [name for name in known if importlib.util.find_spec(_EXTRAS.get(name, "sklearn"))]
    chosen: list[Any] = list(dict.fromkeys(given.lower().replace(",", " ").split()))
    if not chosen or not set(chosen) <= set(known):
        raise PerchcastError(f"--sources takes any of: {', '.join(known)}")
    return chosen


def _numbers(given: str, setting: str) -> list[int]:
    """Read `2-5,10`, and hold each number to the limits of the setting that it is for."""
    numbers: set[int] = set()
    for part in given.replace(",", " ").split() or [""]:
        first, _, last = part.partition("-")
        if not (first.isdecimal() and (last or first).isdecimal() and int(first) <= int(last or first)):
            raise PerchcastError(f"{given!r} is not a list of numbers or ranges, such as 2-5,10")
        for end in (first, last or first):
            Settings(**{setting: int(end)})  # type: ignore[arg-type]
        numbers.update(range(int(first), int(last or first) + 1))
    return sorted(numbers)


def _add(engine: "Engine", items: Iterable["Embedded"], field: str) -> dict[str, str]:
    """Put the transcripts in the engine, and return their labels."""
    labels = {}
    for number, item in enumerate(items, 1):
        engine.take(item)
        if number % _BATCH == 0:
            engine.flush()
            engine.state.commit()
        meta = msgspec.json.decode(item.transcript.meta)
        for name, value in meta.items() if isinstance(meta, dict) else []:
            if name.strip().casefold() == field.casefold() and value not in (None, ""):
                labels[item.transcript.id] = str(value).strip().casefold()
    engine.flush()
    return labels


def _run(
    study: "Study", sources: Sequence[ConceptSource], resolutions: Sequence[int], counts: Sequence[int]
) -> tuple[list["Cell"], "Trial"]:
    from perchcast.study.grid import merit

    best = next(study.trials(Settings.concepts, [Settings.resolution], [None], Settings.seed))
    wanted, cells = best.cell.topics, []
    trials = (
        trial for source in sources for trial in study.trials(source, resolutions, counts, Settings.seed)
    )
    console, total = Console(stderr=True), len(sources) * len(resolutions) * len(counts)
    for trial in track(trials, "Clustering", total, console=console, disable=not console.is_terminal):
        cells.append(trial.cell)
        if len(cells) == 1 or merit(trial.cell, wanted) > merit(best.cell, wanted):
            best = trial
    return cells, best


def _print_best(cells: Sequence["Cell"], wanted: int) -> None:
    from perchcast.study.grid import merit

    ranked = sorted(cells, key=lambda cell: merit(cell, wanted), reverse=True)[:_SHOWN]
    columns = [name for name in ranked[0].__struct_fields__ if getattr(ranked[0], name) is not None]
    values = ([getattr(cell, name) for name in columns] for cell in ranked)
    tables.print_table(
        [name.replace("_", " ") for name in columns],
        ([f"{value:.3f}" if isinstance(value, float) else value for value in row] for row in values),
    )


def _draw(study: "Study", cells: Sequence["Cell"], best: "Trial", folder: Path) -> None:
    if not importlib.util.find_spec("matplotlib"):
        typer.echo('No plots were drawn: they need pip install ".[plots]" in a clone.', err=True)
        return
    from perchcast.study import plots

    folder.mkdir(parents=True, exist_ok=True)
    plots.draw_heat_maps(cells, folder / "heat-maps.png")
    plots.draw_scatter(best, study.words(best.groups), folder / "scatter.png")
    typer.echo(f"Plots are in {folder}", err=True)
