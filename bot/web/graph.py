"""Lays a small tree of words out from left to right, for a template to draw as SVG."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_ROW = 34
# The left edge and width of each column, by how many lie beyond the root.
_COLUMNS = {1: ((4, 104), (156, 180)), 2: ((4, 140), (224, 180), (484, 180))}
# The browser measures the text, not we, so labels are cut to fit a wide font.
_LETTER_WIDTH = 8
_PADDING, _PERCENT_WIDTH = 20, 48


class Branch(NamedTuple):
    label: str
    probability: float
    # Empty where the walk cannot go on.
    url: str = ""
    onward: Sequence["Branch"] = ()


class Node(NamedTuple):
    branch: Branch
    short_label: str
    level: int
    x: int
    # Of its middle.
    y: float
    width: int


class Edge(NamedTuple):
    path: str
    thickness: float


@dataclass
class Graph:
    width: int
    height: int = 0
    # Each before those that follow it, which is the order for the keyboard.
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


def lay_out(root: str, branches: Sequence[Branch], depth: int) -> Graph:
    columns = _COLUMNS[depth]
    graph = Graph(width=sum(columns[-1]) + 4)

    def place(branch: Branch, level: int) -> Node:
        top, position = graph.height, len(graph.nodes)
        children = [place(child, level + 1) for child in branch.onward] if level < depth else []
        graph.height += 0 if children else _ROW
        x, width = columns[level]
        room = width - _PADDING - (_PERCENT_WIDTH if level else 0)
        node = Node(branch, _shorten(branch.label, room), level, x, (top + graph.height) / 2, width)
        graph.nodes.insert(position, node)
        graph.edges += [_edge(node, child) for child in children]
        return node

    place(Branch(root or "start", 1, onward=branches), 0)
    return graph


def _edge(parent: Node, child: Node) -> Edge:
    start = parent.x + parent.width
    bend = (start + child.x) / 2
    # The square root keeps the differences between small probabilities visible.
    thickness = round(1 + 12 * child.branch.probability**0.5, 1)
    return Edge(f"M{start} {parent.y} C{bend} {parent.y} {bend} {child.y} {child.x} {child.y}", thickness)


def _shorten(label: str, room: int) -> str:
    for at, letter in enumerate(label):
        room -= _LETTER_WIDTH * (2 if unicodedata.east_asian_width(letter) in "WF" else 1)
        if room < 0:
            return f"{label[: at - 1]}…"
    return label
