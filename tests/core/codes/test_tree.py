import numpy as np
import pytest

from harness.exact_tree import exact_tree
from perchcast.codes.arrays import NONE
from perchcast.codes.coresets import coreset
from perchcast.codes.distances import box
from perchcast.codes.tree import Tree
from perchcast.vectors.windows import quantised

# Boxes mask often in few dimensions and seldom in many, so both are tried.
cases = pytest.mark.parametrize(("seed", "dimensions"), [(0, 3), (1, 4), (2, 8), (3, 32), (4, 384)])


def cloud(seed, dimensions, count=300, spread=0.4):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(12, dimensions))
    keys = random.integers(12, size=count)
    return quantised(centres[keys] + spread * random.normal(size=(count, dimensions))), keys.astype(np.uint32)


def grown(seed, dimensions, **options):
    tree = Tree(dimensions, 10_000, **{"cosine": 0.999} | options)
    tree.insert(*cloud(seed, dimensions))
    return tree


def lineage(tree, node):
    return [node, *lineage(tree, tree.parent(node))] if node is not None else []


def squared(points, point):
    return ((points.astype(int) - point) ** 2).sum(axis=-1)


class PlainPerch:
    """Kobren et al.'s insertion as they write it: split the nearest leaf, then rotate while masked.

    A node is a point's number, or a list of two nodes.
    """

    def __init__(self, points):
        self.points, self.rotations, self.root = points.astype(int), 0, 0
        for new in range(1, len(points)):
            self.root, _ = self.split(self.root, int(squared(points[:new], points[new]).argmin()), new)

    def split(self, node, nearest, new):
        """Returns the subtree, and whether the new point is its child and may still rise."""
        if node == nearest:
            return [node, new], True
        side = int(nearest in self.leaves(node[1]))
        below, rising = self.split(node[side], nearest, new)
        aunt = node[1 - side]
        if rising and self.masked(below[0], new, aunt):
            self.rotations += 1
            return [[below[0], aunt], new], True
        return [below, aunt], False

    def masked(self, node, new, aunt):
        own, other, point = self.points[self.leaves(node)], self.points[self.leaves(aunt)], self.points[new]
        furthest_aunt = np.maximum(own.max(0) - other.min(0), other.max(0) - own.min(0))
        nearest_new = point - point.clip(own.min(0), own.max(0))
        return furthest_aunt @ furthest_aunt < nearest_new @ nearest_new

    def leaves(self, node):
        return self.leaves(node[0]) + self.leaves(node[1]) if isinstance(node, list) else [node]

    def clusters(self, node):
        below = self.clusters(node[0]) | self.clusters(node[1]) if isinstance(node, list) else set()
        return below | {frozenset(self.leaves(node))}


@pytest.mark.parametrize(("seed", "dimensions"), [(0, 5), (1, 6), (2, 8), (3, 8)])
def test_the_kernel_builds_the_tree_of_the_papers_algorithm(seed, dimensions):
    points = []
    for point in cloud(seed, dimensions, 200, spread=0.15)[0]:
        gaps = np.sort(squared(np.array(points).reshape(-1, dimensions), point))
        if not len(gaps) or (gaps[0] and gaps[0] not in gaps[1:]):  # a tie may be broken either way
            points.append(point)
    points = np.array(points)
    (tree, _), plain = exact_tree(points), PlainPerch(points)
    ours = {frozenset(leaf // 2 for leaf in tree.leaves_under(node, 10**6)) for node in range(tree.nodes)}
    assert plain.rotations > 5
    assert ours == plain.clusters(plain.root)


@cases
def test_earlier_codes_name_only_ancestors_that_their_leaves_still_have(seed, dimensions):
    points, keys = cloud(seed, dimensions, 600)
    tree, earlier = Tree(dimensions, 10_000, cosine=0.999), []
    for part in np.array_split(np.arange(600), 30):
        for leaf in tree.insert(points[part], keys[part])[0]:
            earlier.append((leaf, tree.code(np.array([leaf]), 10)[0], lineage(tree, leaf)))
    for leaf, code, ancestors in earlier:
        assert set(code) == set(ancestors[:10])
        assert [node for node in lineage(tree, leaf) if node in ancestors] == ancestors


@cases
def test_each_box_is_the_tightest_around_its_leaves(seed, dimensions):
    tree = grown(seed, dimensions)
    for node in range(tree.nodes):
        below = tree.arrays.points[np.array(tree.leaves_under(node, 10**6)) // 2]
        np.testing.assert_array_equal(box(tree.arrays, node), [below.min(axis=0), below.max(axis=0)])
    assert len(tree.leaves_under(tree.root, 10**6)) == tree.leaves


@cases
def test_search_agrees_with_brute_force(seed, dimensions):
    tree = grown(seed, dimensions)
    queries, keys = (part[300:] for part in cloud(seed, dimensions, 500))
    leaves = tree.arrays.points[: tree.leaves]
    found = squared(leaves[tree.nearest(queries, keys) // 2], queries)
    assert np.mean(found == [squared(leaves, query).min() for query in queries]) >= 0.97


@cases
def test_encoding_gives_the_sibling_that_inserting_would(seed, dimensions):
    tree = grown(seed, dimensions)
    for point, key in zip(*cloud(seed + 10, dimensions, 100), strict=True):
        before = tree.leaves
        [located] = tree.locate(point[None], key[None])
        assert tree.leaves == before
        [leaf], [sibling] = tree.insert(point[None], key[None])
        assert located == (leaf if sibling == NONE else sibling)
        assert sibling == NONE or tree.children(tree.parent(leaf)) == [sibling, leaf]


def test_a_code_sums_each_words_closest_ancestors():
    tree = grown(0, 8)
    expected = np.unique(
        [node for leaf in (4, 4, 10) for node in lineage(tree, leaf)[:3]], return_counts=True
    )
    np.testing.assert_array_equal(tree.code(np.array([4, 4, 10], np.int32), 3), expected)


def test_copies_of_a_word_share_one_leaf():
    tree = Tree(8, 100)
    point, key = cloud(0, 8, 1)
    assert set(tree.insert(point.repeat(500, axis=0), key.repeat(500))[0]) == {0}
    assert tree.leaves == 1


def test_near_its_budget_growth_slows_but_a_new_subject_gets_leaves():
    points, keys = cloud(0, 384, 6000, spread=0.9)
    free, tight = Tree(384, 10**5), Tree(384, 1000)
    for part in np.array_split(np.arange(6000), 200):
        free.insert(points[part], keys[part])
        tight.insert(points[part], keys[part])
    assert 500 < tight.leaves < 1000 < free.leaves
    before = tight.leaves
    leaves, _ = tight.insert(*cloud(99, 384, 50))
    assert leaves.min() >= 2 * before


def test_a_full_tree_takes_every_word_into_an_old_leaf():
    tree = Tree(384, 5)
    leaves, _ = tree.insert(*cloud(0, 384, 100, spread=5))
    assert tree.leaves == 5
    assert set(leaves) == {0, 2, 4, 6, 8}


def test_points_of_another_width_are_refused():
    with pytest.raises(ValueError, match="8 bytes"):
        Tree(8, 10).insert(*cloud(0, 9))


def test_a_coreset_is_small_and_near_every_word():
    points, keys = cloud(0, 32, 1000, spread=0.2)
    centres, words = coreset(points, [f"word{key}" for key in keys], seed=0)
    assert len(centres) <= 100
    assert [words[squared(centres, point).argmin()] for point in points] == [f"word{key}" for key in keys]
