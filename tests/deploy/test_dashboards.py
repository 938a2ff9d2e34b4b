import json
import re

import pytest

from deploy.grafana.source import generate

FILES = sorted(generate.FOLDER.glob("*.json"))


# The SDK prefers the second dashboard schema, which Grafana 12 reads only behind a feature flag.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_committed_dashboards_are_up_to_date():
    committed = {path: path.read_text("utf-8") for path in FILES}
    assert committed == generate.render(), "run: python -m deploy.grafana.source.generate"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_panels_fill_the_grid_with_no_gap_or_overlap(path):
    places = [panel["gridPos"] for panel in json.loads(path.read_text())["panels"]]
    cells = [(at["y"] + y, at["x"] + x) for at in places for y in range(at["h"]) for x in range(at["w"])]
    assert sorted(cells) == [(y, x) for y in range(max(cells)[0] + 1) for x in range(24)]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_variables_in_use_are_the_ones_defined(path):
    text = path.read_text()
    used = set(re.findall(r"\$\{?([a-z]\w*)", text))
    assert used == {variable["name"] for variable in json.loads(text)["templating"]["list"]}
