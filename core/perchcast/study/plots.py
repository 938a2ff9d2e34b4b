"""The paper's heat maps and cluster scatter."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from perchcast.study.grid import Cell, Trial

_SCORES = {
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "shared_silhouette": "Shared silhouette",
    "accuracy": "Accuracy",
    "ami": "AMI",
}
_DRAWN = 2000
_WORDS = 5


def draw_heat_maps(cells: Sequence[Cell], path: Path) -> None:
    """A row for each score and a column for each source. Red is better, and a row shares one scale."""
    sources = list(dict.fromkeys(cell.concepts for cell in cells))
    resolutions, counts = sorted({cell.resolution for cell in cells}), sorted({cell.topics for cell in cells})
    scores = [name for name in _SCORES if any(getattr(cell, name) is not None for cell in cells)]
    figure = Figure((1 + 3.4 * len(sources), 0.5 + 2.1 * len(scores)), layout="constrained")
    rows: Iterable = (
        figure.subplots(len(scores), len(sources), squeeze=False, sharex=True, sharey=True) if scores else []
    )
    for name, row in zip(scores, rows, strict=True):
        values = np.full((len(sources), len(resolutions), len(counts)), np.nan)
        for cell in cells:
            place = (
                sources.index(cell.concepts),
                resolutions.index(cell.resolution),
                counts.index(cell.topics),
            )
            values[place] = getattr(cell, name)
        colours = "RdBu" if name == "davies_bouldin" else "RdBu_r"
        for source, axes, table in zip(sources, row, values, strict=True):
            image = axes.imshow(table, colours, vmin=np.nanmin(values), vmax=np.nanmax(values), aspect="auto")
            axes.set_title(f"{_SCORES[name]}: {source}", fontsize=10)
            axes.set_xticks(range(len(counts)), counts, fontsize=8)
            axes.set_yticks(range(len(resolutions)), resolutions, fontsize=8)
        figure.colorbar(image, ax=row)
    figure.supxlabel("topics (k)")
    figure.supylabel("resolution (p)")
    figure.savefig(path)


def draw_scatter(trial: Trial, words: Sequence[Sequence[str]], path: Path) -> None:
    """Segments laid out by t-SNE. `words` describes each group that has segments, in order."""
    chosen = np.random.default_rng(0).permutation(len(trial.points))[:_DRAWN]
    layout = TSNE(perplexity=min(30, (len(chosen) - 1) / 3), init="random", random_state=0)
    flat = layout.fit_transform(trial.points[chosen])
    figure = Figure((12, 7), layout="constrained")
    axes = figure.subplots()
    palette = colormaps["tab10" if len(words) <= 10 else "tab20"]
    for index, (group, top) in enumerate(zip(np.unique(trial.groups), words, strict=True)):
        x, y = flat[trial.groups[chosen] == group].T
        axes.scatter(x, y, s=12, color=palette(index % palette.N), label=", ".join(top[:_WORDS]))
    cell = trial.cell
    axes.set(title=f"{cell.concepts}, p = {cell.resolution}, k = {cell.topics}", xticks=[], yticks=[])
    figure.legend(loc="outside right center", frameon=False, markerscale=2)
    figure.savefig(path)
