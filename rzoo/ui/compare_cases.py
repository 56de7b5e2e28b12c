"""The Compare tab's page of case studies, with the outcomes to choose from and the pager."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rzoo.ui.cards import escape
from rzoo.ui.compare_view import View
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.comparison import MAX_MODELS, Answer, Case, Comparison

CASES_A_PAGE, RESULTS = 5, 8
_OUTCOMES = {"all": "All", "fixed": "Fixed", "broke": "Broke", "both": "Both find", "neither": "Neither finds"}
# Buttons report their data-action and data-value. Enter in a query's text asks the models again.
# Each action waits for the answer to the one before, whose view it builds on: no quick click is lost.
ACTIONS = """const waiting = window.compareActions ??= [];
const send = (action) => waiting.push(() => trigger('click', action)) === 1 && waiting[0]();
element.addEventListener('click', (event) => {
    const target = event.target.closest('[data-action]');
    if (!target) return;
    const {action, value} = target.dataset;
    if (action !== 'link') {
        if (target.closest('footer')) element.scrollIntoView();
        return send({action, value});
    }
    event.preventDefault();
    history.replaceState(null, '', target.href);
    target.textContent = 'Link is in the address bar';
    navigator.clipboard?.writeText(target.href).then(() => { target.textContent = 'Link copied'; }, () => {});
});
element.addEventListener('keydown', (event) => {
    const value = event.target.dataset.query;
    if (event.key !== 'Enter' || event.isComposing || value === undefined) return;
    event.preventDefault();
    event.target.closest('.case').querySelector('.answers').animate({opacity: [0.3, 1]}, 900);
    send({action: 'edit', value, text: event.target.value});
});"""
NEXT_ACTION = "() => { compareActions.shift(); compareActions[0]?.(); }"
# A page is sent at once, with blank tiles. It then asks for their pictures a case at a time, and for the next page's.
# They come as data: fetched one by one, they would hold up the visitor's next click.
FILL_IN = """let pagesShown = 0;
const pictures = new Map();
watch('value', async () => {
    for (const box of element.querySelectorAll('textarea')) box.value = box.defaultValue;
    const page = ++pagesShown, {benchmark, items} = element.querySelector('nav')?.dataset ?? {};
    const key = (item) => JSON.stringify([benchmark, item]);
    const fill = () => element.querySelectorAll('.tile:empty').forEach((tile) => {
        const {item} = tile.dataset, src = pictures.get(key(item));
        if (src !== undefined) tile.append(src ? Object.assign(new Image(), {src, alt: tile.title}) : item);
    });
    fill();
    if (pictures.size > 3000) pictures.clear();
    for (const ofCase of JSON.parse(items ?? '[]')) {
        const lacking = ofCase.filter((item) => !pictures.has(key(item)));
        const sent = lacking.length ? await server.pictures({benchmark, items: lacking}) : {};
        for (const [item, src] of Object.entries(sent)) pictures.set(key(item), src);
        if (page !== pagesShown) return;
        fill();
    }
});"""
MAX_PICTURES_A_CASE = 2 + MAX_MODELS * RESULTS


@dataclass(frozen=True)
class Page:
    view: View  # with its page number brought within range
    cases: list[Case]
    next_cases: list[Case]
    counts: Mapping[str, int]
    pages: int
    has_live_model: bool


def page_of(comparison: Comparison, view: View, edit: tuple[str, str] | None = None) -> Page:
    """`edit` is a query's id and another text for it."""
    rows, counts = comparison.rows(view.selection), comparison.counts(view.selection)
    pages = max(-(-len(rows) // CASES_A_PAGE), 1)
    view = replace(view, page=min(max(view.page, 1), pages))
    ids = [comparison.dataset.triplets[row].id for row in rows[(view.page - 1) * CASES_A_PAGE :][: 2 * CASES_A_PAGE]]
    cases = [comparison.case(query, RESULTS, edit[1] if edit and edit[0] == query else None) for query in ids]
    live = any(entrant.record for entrant in comparison.entrants.values())
    return Page(view, cases[:CASES_A_PAGE], cases[CASES_A_PAGE:], counts, pages, live)


def page_html(page: Page, benchmark: Benchmark) -> str:
    view = page.view
    names = _OUTCOMES if benchmark.dataset.labelled else {"all": "All"}
    outcomes = "".join(
        _button(f"{title} <b>{page.counts[name]:,}</b>", "outcome", name, name, name == view.selection.outcome)
        for name, title in names.items()
    )
    pager = (
        f"<span class='pager'>{_button('‹ Previous', 'page', view.page - 1, enabled=view.page > 1)}"
        f"<span class='where'>Page {view.page:,} of {page.pages:,}</span>"
        f"{_button('Next ›', 'page', view.page + 1, enabled=view.page < page.pages)}</span>"
    )
    link = f'<a data-action="link" href="{escape(view.link)}">Copy link</a>'
    cases = "".join(_case_html(case, page, benchmark) for case in page.cases)
    cases = cases or "<p class='hint'>No query matches. Loosen a filter, or choose All.</p>"
    footer = f"<footer>{pager}</footer>" * (page.pages > 1)
    items = json.dumps([_pictured(case) for case in (*page.cases, *page.next_cases)])
    data = f'data-benchmark="{escape(view.benchmark)}" data-items="{escape(items)}"'
    return f'<nav {data}><span class="outcomes">{outcomes}</span>{link}{pager}</nav>{cases}{footer}'


def _pictured(case: Case) -> list[str]:
    results = (item for answer in case.answers for item in answer.top)
    return [item for item in dict.fromkeys((case.query.reference, *case.query.targets[:1], *results)) if item]


def pins_html(view: View, comparison: Comparison) -> str:
    triplets, row = comparison.dataset.triplets, comparison.benchmark.row
    chips = [_button(f"{escape(triplets[row(query)].text[:40])} ✕", "pin", query) for query in view.pins]
    hint = "<p class='hint'>Pin queries for the figure. With none pinned, it shows the first three on this page.</p>"
    return f"<nav>{''.join(chips)}</nav>" if chips else hint


def _button(html: str, action: str, value: object, kind: str = "", pressed: bool = False, enabled: bool = True) -> str:
    state = ' aria-pressed="true"' * pressed + " disabled" * (not enabled)
    return f'<button class="{kind}" data-action="{action}" data-value="{escape(str(value))}"{state}>{html}</button>'


def _case_html(case: Case, page: Page, benchmark: Benchmark) -> str:
    query, pinned = case.query, case.query.id in page.view.pins
    roles = [("Reference", query.reference), *(("Target", item) for item in query.targets[:1])]
    pictures = "".join(
        f"<figure>{_picture(item, benchmark, 'target' * (role == 'Target'))}<figcaption>{role}</figcaption></figure>"
        for role, item in roles
        if item
    )
    editing = "" if page.has_live_model else "readonly"
    text = f'<textarea data-query="{escape(query.id)}" aria-label="Query text" {editing}>{escape(case.text)}</textarea>'
    if case.edited:
        action = _button("Restore the text", "page", page.view.page)
    else:
        action = _button("Pinned" if pinned else "Pin", "pin", query.id, "pin", pinned)
    answers = "".join(_answer_html(answer, case, benchmark) for answer in case.answers)
    about = escape(" · ".join([query.id, *query.tags[:3]]))
    text += "<small class='how'>Edit, then Enter asks the models again</small>" * page.has_live_model
    return (
        f'<section class="case" data-id="{escape(query.id)}"><div class="query"><div class="pair">{pictures}</div>'
        f"{text}<p>{action}<small>{about}</small></p></div>"
        f'<div class="answers">{answers}</div></section>'
    )


def _answer_html(answer: Answer, case: Case, benchmark: Benchmark) -> str:
    targets = case.query.targets
    kinds = dict.fromkeys(targets, "correct") | dict.fromkeys(targets[:1], "target")
    found = "found" * bool(targets and targets[0] in answer.top)
    rank = f"<small>target at</small> <b class='rank {found}'>{escape(answer.rank)}</b>" if targets else ""
    stale = "<small>a file: original text</small>" * answer.stale
    results = "".join(_picture(item, benchmark, kinds.get(item, "")) for item in answer.top)
    said = "".join(f"<li>{escape(turn)}</li>" for turn in answer.turns)
    turns = f"<details><summary>Then {len(answer.turns)} answers</summary><ol>{said}</ol></details>" if said else ""
    return (
        f'<div class="answer{" stale" * answer.stale}" data-model="{escape(answer.model)}">'
        f"<div class='who'><span>{escape(answer.model)}</span><div>{rank}</div>{stale}</div>"
        f"<div><div class='results'>{results}</div>{turns}</div></div>"
    )


def _picture(item: str, benchmark: Benchmark, kind: str) -> str:
    hint = escape(benchmark.title(item)) + " (also correct)" * (kind == "correct")
    return f'<div class="tile {kind}" data-item="{escape(item)}" title="{hint}"></div>'
