"""The distinct sessions in a list of examples, so that a session in several histories is processed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from longcounsel.methods.method import Example, Transcript


@dataclass(frozen=True)
class SessionTree:
    """A prefix tree of transcripts. A node is a session, and its parent is the preceding session."""

    transcripts: list[Transcript]
    parents: np.ndarray
    """The parent index of each node, or -1 for a first session."""
    levels: list[np.ndarray]
    """The node indices at each depth, starting with the first sessions."""
    example_nodes: np.ndarray
    """The node index of each example's current session."""


def build_session_tree(examples: Sequence[Example]) -> SessionTree:
    """Return the tree of `examples`. Transcripts are compared by identity, since hashing would read every turn."""
    node_by_key: dict[tuple[int, int], int] = {}
    transcripts = []
    parents = []
    depths = []
    example_nodes = []
    for example in examples:
        node = -1
        for depth, transcript in enumerate(example.transcripts):
            parent = node
            node = node_by_key.setdefault((parent, id(transcript)), len(transcripts))
            if node == len(transcripts):
                transcripts.append(transcript)
                parents.append(parent)
                depths.append(depth)
        example_nodes.append(node)
    levels = [np.flatnonzero(np.equal(depths, depth)) for depth in range(max(depths, default=0) + 1)]
    return SessionTree(transcripts, np.array(parents), levels, np.array(example_nodes))
