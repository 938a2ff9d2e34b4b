"""Write the dashboards as JSON: `python -m deploy.grafana.source.generate`."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.source import newsroom, operations

FOLDER = Path(__file__).parents[1] / "dashboards"


def render() -> dict[Path, str]:
    """Each dashboard's file, and what belongs in it."""
    files = {}
    for name, module in (("newsroom", newsroom), ("operations", operations)):
        board = module.build().build()
        for number, panel in enumerate(board.panels, 1):
            panel.id_val = number  # links to a single panel need it
        files[FOLDER / f"{name}.json"] = JSONEncoder(sort_keys=True, indent=1).encode(board) + "\n"
    return files


if __name__ == "__main__":
    for path, text in render().items():
        path.write_text(text, "utf-8")
