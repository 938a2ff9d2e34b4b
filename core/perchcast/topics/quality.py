"""Scores for a clustering."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from perchcast.topics.space import Matrix

_SCORED = 1500  # the silhouette's cost is quadratic


def silhouette(points: Matrix, groups: np.ndarray) -> float | None:
    """Of a sample of the points. It is undefined for a single group, or for groups of one."""
    chosen = np.random.default_rng(0).permutation(len(groups))[:_SCORED]
    if not 1 < len(np.unique(groups[chosen])) < len(chosen):
        return None
    return float(metrics.silhouette_score(points[chosen], groups[chosen]))


def internal_scores(points: Matrix, groups: np.ndarray) -> dict[str, float]:
    """The paper's three scores, which need no labels."""
    if (width := silhouette(points, groups)) is None:
        return {}
    return {
        "silhouette": width,
        "calinski_harabasz": float(metrics.calinski_harabasz_score(points, groups)),
        "davies_bouldin": float(metrics.davies_bouldin_score(points, groups)),
    }


def external_scores(labels: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """Accuracy under the best one-to-one match of groups to labels, and adjusted mutual information."""
    table = metrics.cluster.contingency_matrix(labels, groups)
    return {
        "accuracy": float(table[linear_sum_assignment(table, maximize=True)].sum() / len(labels)),
        "ami": float(metrics.adjusted_mutual_info_score(labels, groups)),
    }
