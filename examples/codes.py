"""Train a classifier on codes, and build an inverted index of them.

perchcast export codes codes.csv --state state
python examples/codes.py codes.csv labels.csv LEAF

`labels.csv` has the columns `id` and `label`. `perchcast explain WORD --json` gives a word's leaf as `node`.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

Code = dict[int, int]
"""For each node, how many of a transcript's words have it among their closest ancestors."""


def rows(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_codes(path: str) -> dict[str, Code]:
    """Only the leaves, whose ids are even. New inner nodes come between a leaf and its old parent, so an old
    code and a new one share their leaves, and ever fewer of their inner nodes."""
    csv.field_size_limit(2**24)
    codes = {}
    for row in rows(path):
        pairs = zip(map(int, row["nodes"].split(";")), map(int, row["counts"].split(";")), strict=True)
        codes[row["id"]] = {node: count for node, count in pairs if node % 2 == 0}
    return codes


def classifier() -> Pipeline:
    """Fit it on a list of codes. Leaves that the tree grows later are ignored until you fit it again."""
    return make_pipeline(DictVectorizer(), TfidfTransformer(sublinear_tf=True), LogisticRegression(C=30))


def inverted_index(codes: dict[str, Code]) -> dict[int, list[str]]:
    """For each leaf, the transcripts that have a word at it."""
    index = defaultdict(list)
    for name, code in codes.items():
        for leaf in code:
            index[leaf].append(name)
    return index


def main(codes_file: str, labels_file: str, leaf: str) -> None:
    codes = read_codes(codes_file)
    labelled = [row for row in rows(labels_file) if row["id"] in codes]
    features, labels = [codes[row["id"]] for row in labelled], [row["label"] for row in labelled]
    print(f"accuracy: {cross_val_score(classifier(), features, labels).mean():.2f}")
    print(*inverted_index(codes)[int(leaf)], sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
