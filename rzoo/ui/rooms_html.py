"""The Rooms tab's HTML: the chat, ranked cards, and the room that a visitor is trying to find."""

import base64
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from indexing.cache import atomic_path
from indexing.errors import InputError
from indexing.rooms.drawing.cards import card_name, room_card
from indexing.rooms.room import Room
from rzoo.ui.cards import escape, movement_mark
from rzoo.ui.media import file_url, public_folder
from rzoo.ui.rooms_search import Ranking
from rzoo.ui.rooms_uploads import OWN_PREFIX
from zoo.rooms.dialogue import Dialogue, Question

# Reports a click on a room's card, or on words that the visitor can say with one click.
ON_CLICK = """element.addEventListener('click', (event) => {
    const picked = event.target.closest('[data-room], [data-say]');
    if (picked) trigger('click', {room: picked.dataset.room || '', say: picked.dataset.say || ''});
});"""
# Escape, or a click beside the 3D view, closes it.
CLOSE_VIEWER = """const close = () => document.querySelector('#room-dialog:has(h3) #room-close')?.click();
document.addEventListener('keydown', (event) => event.key === 'Escape' && close());
document.addEventListener('pointerdown', (event) => event.target.id === 'room-overlay' && close());"""
EXAMPLES = (
    "A bedroom with a blue bed and a guitar",
    "There is a red couch with a coffee table in front of it, and a piano",
    "A kitchen with stools and a white refrigerator",
    "An office with two monitors on a desk and a whiteboard",
)
_QUICK_ANSWERS = {"exists": ("Yes", "No"), "count": ("One", "Two", "Three", "Four", "None")}
_STRUCTURE = ("wall", "floor", "ceiling")


@lru_cache(maxsize=4096)
def _public_card_url(room: Room) -> str:
    path = public_folder("rooms") / card_name(room)
    if not path.exists():
        picture = room_card(room)
        with atomic_path(path) as scratch:
            scratch.write_bytes(picture)
    return file_url(path)


@lru_cache(maxsize=256)
def private_card_url(room: Room) -> str:
    """A visitor's own scan travels inside their page, so it has no address that another could fetch."""
    return f"data:image/webp;base64,{base64.b64encode(room_card(room)).decode()}"


def card_url(room: Room) -> str:
    """Empty for a scan that cannot be drawn; its card then shows its name alone."""
    try:
        return private_card_url(room) if room.private else _public_card_url(room)
    except InputError:
        return ""


def title(room: Room) -> str:
    return f"{room.scene_type} · {room.id}" if room.scene_type else room.id.removeprefix(OWN_PREFIX)


def _picture(room: Room, badges: str = "") -> str:
    name = escape(title(room))
    return (
        f'<button data-room="{escape(room.id)}" title="{name}. Click to turn it in 3D.">'
        f'<img src="{card_url(room)}" alt="{name}">{badges}</button>'
    )


def _card(room: Room, badges: str = "", matched: Iterable[str] = (), wanted: bool = False) -> str:
    badges += '<span class="tag">yours</span>' * room.private + '<span class="tag">the one</span>' * wanted
    return (
        f'<li class="card{" wanted" * wanted}" data-id="{escape(room.id)}">{_picture(room, badges)}'
        f'<span class="caption">{escape(title(room))}<span class="matched">{_listed(matched)}</span></span></li>'
    )


def _listed(labels: Iterable[str]) -> str:
    counts = Counter(labels)
    return escape(", ".join(label if count == 1 else f"{label} ({count})" for label, count in counts.items()))


def browse_html(rooms: Sequence[Room], columns: int, each: int) -> list[str]:
    """Before anything is said, the columns share the first rooms between them."""
    notes = [f"Some of the {len(rooms):,} rooms", "Describe one to rank them"]
    lists = ["".join(map(_card, rooms[column : columns * each : columns])) for column in range(columns)]
    return [f'<p class="standing">{notes[n]}</p><ul class="ranking">{cards}</ul>' for n, cards in enumerate(lists)]


def failure_html(message: str) -> str:
    return f'<p class="failure" role="alert">{escape(message)}</p>'


def ranking_html(
    ranking: Ranking, baseline: Ranking | None, room: Callable[[str], Room], wanted: str | None, own: Sequence[Room]
) -> str:
    """One column. Beside a `baseline`, each card shows how far it has moved from its place there."""
    cards = []
    for rank, hit in enumerate(ranking.hits, 1):
        mark = movement_mark(rank, baseline.place(hit.id), is_baseline=False) if baseline else ""
        cards.append(
            _card(room(hit.id), f'<span class="rank">{rank}</span>{mark}', hit.matched_labels, hit.id == wanted)
        )
    return f'{_standing(ranking, wanted, own)}<ol class="ranking">{"".join(cards)}</ol>'


def _standing(ranking: Ranking, wanted: str | None, own: Sequence[Room]) -> str:
    total = len(ranking.order)
    if wanted and (place := ranking.place(wanted)):
        if place == 1:
            return f'<p class="standing found">Found it: first of {total:,}</p>'
        return f'<p class="standing">Your room is <b>number {place:,}</b> of {total:,}</p>'
    if ranking.labels_only:
        return '<p class="standing">This model needs labels, so it leaves out your scans</p>'
    if places := sorted(filter(None, (ranking.place(scan.id) for scan in own))):
        return f'<p class="standing">Yours: <b>number {", ".join(map(str, places))}</b> of {total:,}</p>'
    return f'<p class="standing">Best of {total:,} rooms</p>'


def chat_html(dialogue: Dialogue | None, question: Question | None, examples: Sequence[str]) -> str:
    lines = [_asked("Describe a room: what is in it, the colours, what stands next to what.")]
    if dialogue is None:
        lines.append(_choices(examples))
    else:
        lines.append(_said(dialogue.text))
        for turn in dialogue.turns:
            lines += [_asked(turn.question.text, turn.question.reason) if turn.question else "", _said(turn.answer)]
        if question:
            lines.append(_asked(question.text, question.reason))
            lines.append(_choices([*_QUICK_ANSWERS.get(question.kind, ()), "I don't know"]))
        else:
            lines.append(_asked("Add anything else that you remember.", "Neither of these models has a question."))
    # A reversed column keeps its scroll position at the newest line.
    return f'<div class="chat" role="log" aria-live="polite"><div>{"".join(lines)}</div></div>'


def _asked(text: str, reason: str = "") -> str:
    why = f'<span class="why"><b>Why I ask:</b> {escape(reason)}</span>' if reason else ""
    return f'<p class="asked">{escape(text)}{why}</p>'


def _said(text: str) -> str:
    return f'<p class="said">{escape(text)}</p>'


def _choices(texts: Sequence[str]) -> str:
    buttons = "".join(f'<button data-say="{escape(text)}">{escape(text)}</button>' for text in texts)
    return f'<div class="choices">{buttons}</div>'


def wanted_html(room: Room | None) -> str:
    if room is None:
        return ""
    return (
        f'<div class="wanted-room" data-id="{escape(room.id)}">{_picture(room)}'
        "<p><b>Can you find this room?</b> Describe it: the models are not told which it is. "
        "Click it to look around.</p></div>"
    )


def viewer_html(room: Room, matched: Sequence[int]) -> str:
    found = _listed(thing.label for thing in room.objects if thing.id in matched)
    rest = _listed(thing.label for thing in room.objects if thing.id not in matched and thing.label not in _STRUCTURE)
    lines = [f'<p class="matched"><b>Matched, outlined in orange:</b> {found}</p>' * bool(found)]
    lines.append(f'<p class="hint">{"Also here" if found else "In this room"}: {rest}</p>' * bool(rest))
    return f"<h3>{escape(title(room))} <small>Drag to turn it</small></h3>{''.join(lines)}"
