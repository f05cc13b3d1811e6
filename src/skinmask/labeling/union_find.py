"""A disjoint-set forest in an int32 array, where `parents[node] == node` marks a root."""

import numpy as np

from skinmask.array_types import IntArray
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling import IGNORE_LABEL


@inline
def find_root(parents: IntArray, node: int) -> int:
    """Return the root of `node`, and halve the path to it."""
    current = np.uint32(node)
    while np.uint32(parents[current]) != current:
        parents[current] = parents[np.uint32(parents[current])]
        current = np.uint32(parents[current])
    return current


@inline
def union_sets(parents: IntArray, node_a: int, node_b: int) -> None:
    """Merge two sets. The root is always the lowest node, whatever the order of the merges."""
    root_a, root_b = find_root(parents, node_a), find_root(parents, node_b)
    parents[max(root_a, root_b)] = min(root_a, root_b)


@kernel
def relabel_components(parents: IntArray, labels: IntArray | None) -> int:
    """Replace each parent by the index of its set, in order of the roots; return the set count.

    If `labels` is given, the nodes whose label is `IGNORE_LABEL` get that index.
    """
    component_count = 0
    for node in range(len(parents)):
        if labels is not None and labels[node] < 0:
            parents[node] = IGNORE_LABEL
        elif parents[node] == node:
            parents[node] = component_count
            component_count += 1
        else:
            parents[node] = parents[np.uint32(parents[node])]
    return component_count
