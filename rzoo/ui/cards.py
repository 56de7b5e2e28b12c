"""The Compose tab's HTML: ranked cards, examples and the status line."""

import html
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from indexing.gallery import Gallery
from rzoo.ui.media import thumbnail_url
from zoo.retriever import Hit

# Reports a click on any element that carries a gallery item's digest.
PICK_ON_CLICK = """element.addEventListener('click', (event) => {
    const picked = event.target.closest('[data-content]');
    if (picked) trigger('click', {content: picked.dataset.content, text: picked.dataset.text || ''});
});"""

_decoders = ThreadPoolExecutor(4)  # a column's first thumbnails may each need a large photo decoded


def escape(text: str) -> str:
    """Also for file names that are not valid Unicode."""
    return html.escape(text.encode(errors="replace").decode())


def ranking_html(gallery: Gallery, hits: Sequence[Hit], other: Sequence[Hit] | None, is_baseline: bool) -> str:
    """One column. Each card is marked by how its rank differs in the `other` column."""
    if not hits:
        return "<p class='hint'>Nothing in the gallery matches this filter.</p>"
    other_ranks = {hit.id: rank for rank, hit in enumerate(other or (), 1)}
    rows = [gallery.row(hit.id) for hit in hits]
    pictures = _decoders.map(lambda row: thumbnail_url(gallery, row), rows)
    cards = []
    for rank, (hit, row, picture) in enumerate(zip(hits, rows, pictures, strict=True), 1):
        mark = "" if other is None else movement_mark(rank, other_ranks.get(hit.id), is_baseline)
        title = escape(hit.columns.get("title") or hit.id)
        link = hit.columns.get("link", "")
        is_web = link.lower().startswith(("https://", "http://"))
        caption = f'<a href="{escape(link)}" target="_blank" rel="noopener noreferrer">{title}</a>' if is_web else title
        cards.append(
            f'<li class="card" data-id="{escape(hit.id)}"><button data-content="{gallery.digests[row]}" '
            f'title="{title}: score {hit.score:.3f}. Click to search from this picture.">'
            f'<img src="{picture}" alt="{title}"><span class="rank">{rank}</span>{mark}</button>'
            f'<span class="caption">{caption}</span></li>'
        )
    return f'<ol class="ranking">{"".join(cards)}</ol>'


def movement_mark(rank: int, other_rank: int | None, is_baseline: bool) -> str:
    if other_rank is None:
        return '<span class="mark gone">gone</span>' if is_baseline else '<span class="mark new">new</span>'
    if is_baseline or rank == other_rank:
        return ""
    kind, arrow = ("rose", "▲") if rank < other_rank else ("fell", "▼")
    return f'<span class="mark {kind}" aria-label="{kind} from {other_rank}">{arrow}{abs(rank - other_rank)}</span>'


def examples_html(gallery: Gallery) -> str:
    buttons = [
        f'<button data-content="{gallery.digests[gallery.row(example.item)]}" data-text="{escape(example.text)}">'
        f'<img src="{thumbnail_url(gallery, gallery.row(example.item))}" alt="">{escape(example.text)}</button>'
        for example in gallery.examples
    ]
    return f'<div class="examples">{"".join(buttons)}</div>' if buttons else ""


def status_html(summary: str, notices: Sequence[str] = (), progress: tuple[str, int, int] | None = None) -> str:
    parts = [f'<span class="summary">{escape(summary)}</span>']
    parts += [f'<span class="notice">{escape(notice)}</span>' for notice in notices]
    if progress:
        label, done, total = progress
        count, bar = (f": {done:,} of {total:,}", f'value="{done}" max="{total}"') if total else ("…", "")
        parts.append(f'<span class="working">{escape(label)}{count} <progress {bar}></progress></span>')
    return f'<p role="status">{"".join(parts)}</p>'
