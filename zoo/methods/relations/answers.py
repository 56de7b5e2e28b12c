"""Reads a reply in the light of its question, so that "two", "no" or "a lamp" is a whole statement."""

from dataclasses import dataclass

from zoo.methods.relations.facts import ABSENT, MANY, NOTHING, YES, Topic
from zoo.methods.relations.grammar import NUMBERS, WORDS
from zoo.methods.relations.lexicon import Reader
from zoo.methods.relations.parser import Graph, Mention, parse
from zoo.rooms.dialogue import Question, without_doubts
from zoo.rooms.names import COLOUR_OF, PLACES, UNREMARKABLE, everyday, find_names

CLOSED_KINDS = ("exists", "count", "colour", "beside", "on", "under")
_YES, _NO = WORDS["yes"], WORDS["no"]
_ROUGHLY = {"few": (2, 4), "several": (3, 6), "some": (2, MANY), "single": (1, 1)}
_ROUGHLY |= dict.fromkeys(("many", "lots", "lot", "plenty", "loads"), (5, MANY))
_PLAIN = frozenset({"<plural>", "only", "just", "exactly", "in", "room", "all", "total", "here"})
_MAX_VALUES = 3


@dataclass(frozen=True)
class Reading:
    """What one text says: answers to a topic (each a set of alternatives), and whatever it describes besides."""

    graph: Graph
    topic: Topic | None = None
    answers: tuple[frozenset[str], ...] = ()


def read_reply(reader: Reader, text: str, question: Question | None) -> Reading:
    tokens = reader.tokens(text)
    if (sure := without_doubts(spelt := " ".join(tokens))) != spelt:  # "I dont knwo" shows only once it is corrected
        tokens = sure.split()
    if question is None or question.kind not in CLOSED_KINDS:
        return _read_statement(tokens, parse(tokens, reader.names))
    kind, subject = topic = question.kind, question.subject
    opening = tokens[0] if tokens else ""
    if opening == "no" and tokens[1:2] in (["a"], ["an"], ["there"], ["but"], ["just"], ["only"]):
        tokens.insert(1, ",")
    graph = parse(tokens, reader.names)
    own = next((mention for mention in graph.mentions if everyday(mention.name) == subject), None)
    others = [m for m in graph.mentions if everyday(m.name) != subject and not m.denied and m.name not in PLACES]
    first_name = next((start for start, _, _ in find_names(tokens, reader.names)), len(tokens))
    # The reply proper: all of it if it names nothing else, or else its opening clause.
    stops = [i for i, token in enumerate(tokens[:first_name]) if token in (",", ".", "but", "next", "by", "near", "on")]
    bare = tokens if all(everyday(m.name) == subject for m in graph.mentions) else tokens[: stops[0] if stops else 0]

    answers: list[set[str]] = []
    used = [own] if own else []
    if own and own.denied == 1:
        answers = [{ABSENT}]
    elif kind == "count" and (counts := _counts([str(own.count)] if own and own.count else bare, own)):
        answers = [counts]
    elif kind == "colour" and (colours := _colours(bare) or set(own.colours if own else ())):
        answers = [colours]
    elif kind in ("beside", "on", "under") and others and (own or (not graph.relations and "." not in tokens[:-1])):
        named = [m for m in others if not own or _related(graph, own, m)][:_MAX_VALUES]
        answers, used = [{everyday(mention.name)} for mention in named], used + named
    elif kind in ("beside", "on", "under") and {"nothing", "empty", "anything"} & set(bare):
        answers = [{NOTHING}]
    elif not own and _NO & set(bare[:4]) and not _colours(bare):
        answers = [{ABSENT} if "one" in bare else {ABSENT, NOTHING}]
    if not answers and (own or opening in _YES or (kind == "exists" and _affirms(bare))):
        topic, answers = ("exists", subject), [{YES}]

    if answers and not own and not answers[0] & {ABSENT, NOTHING} and kind in ("exists", "count", "colour"):
        # "yes, a red one by the window" goes on about the subject.
        graph = parse([*subject.split(), ".", "it", *tokens], reader.names)
        used = graph.mentions[:1]
    if all(_spent(mention, used, topic[0]) for mention in graph.mentions if not mention.denied):
        graph = Graph([mention for mention in graph.mentions if mention.denied and mention is not own])
    return Reading(graph, topic, tuple(map(frozenset, answers)))


def _read_statement(tokens: list[str], graph: Graph) -> Reading:
    """A bare "there are two chairs" counts the room's chairs. In a longer description it may count only some."""
    if len(graph.mentions) == 1 and "there" in tokens[:2]:
        (only,) = graph.mentions
        plain = all(word in NUMBERS or word.lstrip("+") in _PLAIN for word in only.words)
        if (
            plain
            and only.count
            and not only.denied
            and only.name == everyday(only.name)
            and only.name not in UNREMARKABLE
        ):
            return Reading(Graph(), ("count", only.name), (frozenset({str(min(only.count, MANY))}),))
    return Reading(graph)


def _spent(mention: Mention, used: list[Mention], kind: str) -> bool:
    """Whether the answer already holds all that this mention says."""
    is_used = any(mention is other for other in used)
    return is_used and (kind == "colour" or not mention.colours) and (kind == "count" or mention.count < 2)


def _counts(words: list[str], own: Mention | None) -> set[str]:
    numbers = [NUMBERS[word] for word in words if word in NUMBERS]
    if "one" in words and ((len(numbers) > 1 and "or" not in words) or {"not", "no"} & set(words)):
        numbers.remove(1)  # "two, one of them red", "there is not one"
    if numbers:
        low, high = min(numbers[:2]), max(numbers[:2])
        low, high = (low + 1, MANY) if "more" in words and "than" in words else (low, high)
        high = MANY if "least" in words or words[-2:] == ["or", "more"] else high
    elif rough := next((_ROUGHLY[word] for word in words if word in _ROUGHLY), None):
        low, high = rough
    else:
        return {"1"} if own and {"just", "only"} & set(words) else set()
    return {str(min(count, MANY)) if count else ABSENT for count in range(low, max(low, high) + 1)}


def _colours(words: list[str]) -> set[str]:
    said = [word for before, word in zip(["", *words], words, strict=False) if before != "not"]
    return {COLOUR_OF[word] for word in said if word in COLOUR_OF}


def _affirms(words: list[str]) -> bool:
    return not _NO & set(words) and bool(({"is", "are", "think"} | NUMBERS.keys() | COLOUR_OF.keys()) & set(words))


def _related(graph: Graph, first: Mention, second: Mention) -> bool:
    ends = ((graph.mentions[relation.subject], graph.mentions[relation.object]) for relation in graph.relations)
    return any({id(a), id(b)} == {id(first), id(second)} for a, b in ends)
