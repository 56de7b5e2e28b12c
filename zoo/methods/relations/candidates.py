"""Graphs as flat arrays, and the objects and pairs of objects that could stand for their nodes and edges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from zoo.methods.relations.geometry import Scene
from zoo.methods.relations.lexicon import LINK_FEATURES, Link, Reader
from zoo.methods.relations.parser import Graph, denied_colours
from zoo.rooms.names import COLOURS

MAX_COUNT = 12  # larger counts are not told apart
MAX_DEPTH = 3  # a longer chain of relations is cut
MAX_TREE = 24  # and so is a larger tree; what is cut off starts a tree of its own
_DENIED_COLOUR = -0.4
_STYLES_THAT_COUNT_ALL = ("", "generated")


@dataclass(frozen=True)
class Node:
    """A mention, placed in its description's forest."""

    name: str
    words: list[str]
    colours: list[str]
    count: int
    parent: int  # -1 for a root
    depth: int
    relation: list[str]  # to its parent
    leads: bool  # whether it is that relation's subject
    partial: bool  # "two chairs" counts the room's; "a desk with two chairs" may count only some of them


def plant(graph: Graph, style: str = "") -> list[Node]:
    """The graph's undenied mentions, parents first. Relations that would close a cycle are left out.

    `style` names a training source, so that its habits are learned apart from what its words mean.
    """
    nodes: list[Node] = []
    placed: dict[int, int] = {}
    root = 0

    def place(index: int, parent: int, depth: int, relation: list[str], leads: bool) -> None:
        mention = graph.mentions[index]
        role = "<first>" if not nodes else "<root>" if parent < 0 else "<related>"
        words = [*mention.words, "<any>", role, f"={mention.name}", *[f"{style}{role}"] * bool(style)]
        words += ["<counted>"] * (mention.count > 1)
        if parent >= 0:
            anchor = nodes[parent].name if leads else mention.name
            relation = [*relation, "<any>", f"={anchor}", *[f"<{style}>"] * bool(style)]
        placed[index] = len(nodes)
        partial = parent >= 0 or style not in _STYLES_THAT_COUNT_ALL
        nodes.append(Node(mention.name, words, mention.colours, mention.count, parent, depth, relation, leads, partial))
        for edge in graph.relations if depth < MAX_DEPTH else ():
            other = edge.object if edge.subject == index else edge.subject
            if index in (edge.subject, edge.object) and other not in placed and len(nodes) - root < MAX_TREE:
                place(other, placed[index], depth + 1, edge.words, edge.subject == other)

    for index, mention in enumerate(graph.mentions):
        if index not in placed and not mention.denied:
            root = len(nodes)
            place(index, -1, 0, [], False)
    return nodes


def trees_of(nodes: list[Node]) -> list[list[Node]]:
    """Each tree as a description of its own."""
    trees: list[list[Node]] = []
    for position, node in enumerate(nodes):
        if node.parent < 0:
            trees.append([node])
        else:
            trees[-1].append(replace(node, parent=node.parent - position + len(trees[-1])))
    return trees


@dataclass(frozen=True)
class Words:
    """A bag of embedding rows for each node."""

    rows: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, bags: Iterable[list[str]], known: dict[str, int]) -> "Words":
        rows = [[known[word] for word in dict.fromkeys(bag) if word in known] for bag in bags]
        lengths = _integers(map(len, rows))
        return cls(_integers(row for bag in rows for row in bag), np.cumsum(lengths) - lengths)


class Forest:
    """The nodes of several descriptions, one array a field."""

    def __init__(self, descriptions: Sequence[Sequence[Node]], reader: Reader) -> None:
        nodes = [node for description in descriptions for node in description]
        sizes = _integers(map(len, descriptions))
        self.descriptions, self.size = len(descriptions), len(nodes)
        self.description = np.repeat(np.arange(len(sizes)), sizes)
        self.parent = _integers(node.parent for node in nodes) + (np.cumsum(sizes) - sizes)[self.description]
        self.depth = _integers(node.depth for node in nodes)
        self.leads = _integers(node.leads for node in nodes) > 0
        self.partial = _integers(node.partial for node in nodes)
        self.count = _integers(min(node.count, MAX_COUNT) for node in nodes)
        self.things = Words.of((node.words for node in nodes), reader.lexicon.thing_rows)
        self.relations = Words.of((node.relation for node in nodes), reader.lexicon.relation_rows)
        self.colours = np.zeros((len(nodes), len(COLOURS)), np.float32)
        for i, node in enumerate(nodes):
            for colour in node.colours:
                self.colours[i, COLOURS.index(colour)] = 1 / len(node.colours)
            for colour in denied_colours(node.words):
                self.colours[i, COLOURS.index(colour)] = _DENIED_COLOUR
        self.names = list(dict.fromkeys(node.name for node in nodes))
        self.name = _integers(map({name: i for i, name in enumerate(self.names)}.__getitem__, (n.name for n in nodes)))
        self.links: list[Link] = [link for name in self.names for link in reader.links(name)]
        self.link_name = np.repeat(np.arange(len(self.names)), _integers(len(reader.links(n)) for n in self.names))
        self.link_rows = _integers(link.row for link in self.links)
        self.link_features = np.array([link.features for link in self.links], np.float32).reshape(-1, LINK_FEATURES)


@dataclass(frozen=True)
class Candidates:
    """A cell is a (node, room). A slot is a node with one candidate of its parent; its pairs are its own candidates."""

    cell: np.ndarray  # of each candidate, ascending
    object: np.ndarray
    link: np.ndarray
    present: np.ndarray  # (nodes, rooms): how many objects certainly go by the node's name
    slot_cell: np.ndarray  # slots are ordered by their node's depth
    slot_parent: np.ndarray  # a candidate
    pair_slot: np.ndarray  # ascending
    pair_child: np.ndarray  # a candidate

    @classmethod
    def find(cls, forest: Forest, scene: Scene) -> "Candidates":
        rooms, positions = scene.rooms, {label: i for i, label in enumerate(scene.labels)}
        link_of = np.full((len(forest.names), len(positions) + 1), -1, np.int32)  # last column: not in this scene
        link_of[forest.link_name, _integers(positions.get(link.label, -1) for link in forest.links)] = range(
            len(forest.links)
        )
        links = link_of[:, scene.label][forest.name]
        node, item = np.nonzero(links >= 0)
        link, cell = links[node, item].astype(np.int64), node * rooms + scene.room[item]
        certain = _integers(link.certain for link in forest.links)[link] > 0
        present = np.bincount(cell[certain], minlength=forest.size * rooms).clip(max=MAX_COUNT).reshape(-1, rooms)

        children = np.argsort(forest.depth, kind="stable")[np.count_nonzero(forest.depth == 0) :]
        child, slot_parent = _expand(np.bincount(node, minlength=forest.size), forest.parent[children])
        slot_cell = children[child] * rooms + cell[slot_parent] % rooms
        pair_slot, pair_child = _expand(np.bincount(cell, minlength=forest.size * rooms), slot_cell)
        distinct = item[pair_child] != item[slot_parent[pair_slot]]
        return cls(cell, item, link, present, slot_cell, slot_parent, pair_slot[distinct], pair_child[distinct])

    def slots_at(self, forest: Forest, depth: int) -> tuple[slice, slice]:
        """The slots of the nodes at one depth, and their pairs."""
        slots = np.searchsorted(forest.depth[self.slot_cell // self.present.shape[1]], [depth, depth + 1])
        return slice(*slots.tolist()), slice(*np.searchsorted(self.pair_slot, slots).tolist())


def _expand(sizes: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For consecutive groups of these sizes, (i, member) for every member of groups[i]."""
    lengths = sizes[groups]
    owner = np.repeat(np.arange(len(groups)), lengths)
    return owner, np.arange(len(owner)) + ((np.cumsum(sizes) - sizes)[groups] - (np.cumsum(lengths) - lengths))[owner]


def _integers(values: Iterable[int]) -> np.ndarray:
    return np.fromiter(values, np.int64)
