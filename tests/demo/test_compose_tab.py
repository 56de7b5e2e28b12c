import re
import shutil
import threading
from pathlib import Path

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

import rzoo
from indexing.openmoji import open_openmoji, picture
from rzoo.ui import app
from rzoo.ui.compose_search import ComposeSearch
from rzoo.ui.settings import DemoSettings

expect.set_options(timeout=120_000)
TEXT = "#change input, #change textarea"


@pytest.fixture
def compose(page, demo_url):
    page.goto(demo_url)
    expect(page.locator("#right .card")).to_have_count(12)
    return page


def shown(page, side="right"):
    return page.locator(f"#{side} .card").evaluate_all("cards => cards.map(card => card.dataset.id)")


def expect_ranking(page, model, image, text, side="right", **options):
    """The page shows just what Python gives."""
    hits = rzoo.search(rzoo.load_model(model), rzoo.open_gallery(), image, text, k=12, **options)
    for position, hit in enumerate(hits):
        expect(page.locator(f"#{side} .card").nth(position)).to_have_attribute("data-id", hit.id)


def search(page, text):
    page.fill(TEXT, text)
    page.click("#search")


def upload(page, path):
    page.locator("#reference").get_by_role("button", name=re.compile("Remove|Clear")).click()
    page.set_input_files("#reference input[type=file]", path)


def test_the_page_opens_on_an_example_with_moves_marked_and_contacts_nobody(page, demo_url):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(demo_url)
    expect(page.locator("#status")).to_contain_text(re.compile(r"in \d+ ms"))
    expect(page.locator("#credit")).to_contain_text("CC BY-SA 4.0")
    left, right = shown(page, "left"), shown(page)
    marks = ["new" if item not in left else left.index(item) - rank for rank, item in enumerate(right)]
    expected = [mark if mark == "new" else f"{'▲' if mark > 0 else '▼'}{abs(mark)}" for mark in marks if mark]
    assert page.locator("#right .mark").all_inner_texts() == expected
    page.wait_for_function("[...document.querySelectorAll('#columns img')].every(image => image.naturalWidth)")
    assert [url for url in requests if not url.startswith((demo_url, "data:", "blob:"))] == []


def test_examples_and_results_are_one_click_away(compose):
    example = open_openmoji().examples[1]
    compose.locator("#examples button").nth(1).click()
    expect(compose.locator(TEXT)).to_have_value(example.text)
    expect_ranking(compose, "combiner-spn.siglip2", picture(example.item), example.text)
    chosen = shown(compose)[2]
    compose.locator("#right .card button").nth(2).click()
    expect(compose.locator(TEXT)).to_have_value("")
    expect(compose.locator(f'#right .card[data-id="{chosen}"]')).to_have_count(0)
    expect(compose.locator("#reference img")).to_have_attribute(
        "src", re.compile(open_openmoji().digests[open_openmoji().row(chosen)])
    )


def test_uploads_reach_the_model_undamaged(compose, tmp_path):
    drawing = Image.new("RGBA", (200, 200))
    drawing.paste((0, 0, 0, 255), (60, 60, 140, 140))
    drawing.save(tmp_path / "black on nothing.png")
    for path in (tmp_path / "black on nothing.png", Path(__file__).parents[1] / "core" / "four-colours.heic"):
        compose.fill(TEXT, "")
        upload(compose, path)
        expect_ranking(compose, "combiner-spn.siglip2", path, "")
        compose.wait_for_function("document.querySelector('#reference img')?.naturalWidth")
    search(compose, "a heart")
    expect_ranking(compose, "combiner.siglip2", path, "a heart", side="left")


def test_text_alone_and_bad_input(compose, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    upload(compose, tmp_path / "notes.png")
    expect(compose.locator("#status .notice")).to_have_text(re.compile(r"^notes\.png: not an image"))
    compose.locator("#reference").get_by_role("button", name=re.compile("Remove|Clear")).click()
    search(compose, " ")
    expect(compose.locator("#status")).to_contain_text("Add a picture")
    search(compose, "a bicycle")
    expect_ranking(compose, "combiner-spn.siglip2", None, "a bicycle")
    search(compose, "<b>${1+1}</b> {{x}} " * 40)
    expect(compose.locator("#status .notice")).to_contain_text(
        re.compile(r"was cut after.*<b>\$\{1\+1\}</b> \{\{x\}\}")
    )
    expect(compose.locator("#right .card")).to_have_count(12)


def test_keds_is_one_click_away_with_its_slider_and_lookups(compose):
    example = open_openmoji().examples[0]
    compose.get_by_label("With and without KEDs").check()
    expect(compose.locator("#lookups img").first).to_be_visible()
    expect_ranking(compose, "pic2word.siglip2", picture(example.item), example.text, side="left")
    compose.locator("#mix input[type=number]").fill("1")
    compose.locator("#mix input[type=number]").blur()
    expect_ranking(compose, "keds.siglip2", picture(example.item), example.text, mix=1.0)
    compose.locator("#right input").click()
    compose.get_by_role("option", name="sum.siglip2").click()
    expect_ranking(compose, "sum.siglip2", picture(example.item), example.text)
    expect(compose.locator("#mix")).to_be_hidden()


def test_a_phone_shows_both_columns_and_every_rank(page, demo_url):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(demo_url)
    expect(page.locator("#columns .card")).to_have_count(24)
    tops = page.locator("#left, #right").evaluate_all("sides => sides.map(side => side.getBoundingClientRect().top)")
    left, right = (page.locator(f"#{side}").bounding_box() for side in ("left", "right"))
    assert tops[0] == tops[1] and 0 <= left["x"] < right["x"]
    ranks = [rank.bounding_box() for rank in page.locator("#columns .rank").all()]
    assert len(ranks) == 24 and all(0 <= box["x"] < box["x"] + box["width"] <= 390 for box in ranks)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_shop_shows_one_filtered_column_with_links_and_survives_a_missing_gallery(page, tmp_path):
    rows = ["image,title,link,item_group_id,colour"]
    for number, code in enumerate(["1F34E", "1F34F", "1F352", "1F95D"]):
        shutil.copy(picture(f"{code}.png"), tmp_path / f"{number}.png")
        link = "javascript:alert(1)" if number == 3 else f"http://127.0.0.1/{number}"
        rows.append(f"{number}.png,<i>fruit {number}</i>,{link},{max(number, 1)},{'green' if number % 2 else 'red'}")
    (tmp_path / "shop.csv").write_text("\n".join(rows))
    galleries = (str(tmp_path / "shop.csv"), str(tmp_path / "missing"))
    demo = app.launch(DemoSettings(galleries=galleries, tabs=("compose",), single_column=True), block=False)
    try:
        page.goto(demo.local_url)
        expect(page.locator("#status")).to_contain_text("Add a picture")
        search(page, "a kiwi")
        expect(page.locator("#columns .card")).to_have_count(3)
        expect(page.locator("#columns .caption").first).to_have_text("<i>fruit 3</i>")
        expect(page.locator("#columns .caption a")).to_have_count(2)
        page.locator("#filters input").click()
        page.get_by_role("option", name="colour: red").click()
        expect(page.locator("#columns .card")).to_have_count(2)
        page.keyboard.press("Escape")
        for name, status in (("missing", "The gallery missing is unavailable"), ("shop", "Searched 4 pictures")):
            page.locator("#gallery input").click()
            page.get_by_role("option", name=name).click()
            expect(page.locator("#status")).to_contain_text(status)
    finally:
        demo.close()


def test_a_full_queue_answers_politely_and_recovers(page, monkeypatch):
    monkeypatch.setattr(app, "MAX_WAITING_REQUESTS", 1)
    demo = app.launch(DemoSettings(tabs=("compose",)), block=False)
    may_answer, waiting, answer = threading.Event(), threading.Semaphore(0), ComposeSearch.answer

    def slow_answer(*arguments):
        waiting.release()
        may_answer.wait(120)
        return answer(*arguments)

    def ask():
        data = [None, "a cat", None, "openmoji", 1, None]
        return httpx.post(f"{demo.local_url}gradio_api/call/search", json={"data": data}, timeout=120)

    try:
        page.goto(demo.local_url)
        expect(page.locator("#right .card")).to_have_count(12)
        monkeypatch.setattr(ComposeSearch, "answer", slow_answer)
        for _ in range(2):  # as many as are served at once
            assert ask().is_success and waiting.acquire(timeout=120)
        assert ask().is_success and ask().status_code == 503
        search(page, "a bicycle")
        expect(page.get_by_text("currently busy. Please try again").first).to_be_visible()
        may_answer.set()
        assert waiting.acquire(timeout=120)
        page.click("#search")
        expect_ranking(page, "combiner-spn.siglip2", picture(open_openmoji().examples[0].item), "a bicycle")
    finally:
        may_answer.set()
        demo.close()
