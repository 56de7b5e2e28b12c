from dataclasses import replace

import torch
from playwright.sync_api import expect

import rzoo
from indexing.openmoji import open_openmoji, picture
from rzoo.ui.keds_panel import lookups_html

PATIENCE = 120_000


def expect_ranking(page, side, model, example, **options):
    hits = rzoo.search(model, rzoo.open_gallery(), picture(example.item), example.text, k=12, **options)
    for position, hit in enumerate(hits):
        expect(page.locator(f"#{side} .card").nth(position)).to_have_attribute("data-id", hit.id, timeout=PATIENCE)
    return [hit.id for hit in hits]


def test_one_click_shows_the_pair_its_slider_and_what_was_looked_up(page, demo_url):
    keds, example = rzoo.load_model("keds.siglip2"), open_openmoji().examples[0]
    page.goto(demo_url)
    expect(page.locator("#right .card")).to_have_count(12, timeout=PATIENCE)
    expect(page.locator("#mix")).to_be_hidden()
    page.get_by_text("With and without KEDs").click()
    expect(page.locator("#lookups .lookup-images img")).to_have_count(16, timeout=PATIENCE)
    expect(page.locator("#lookups .lookup-captions li")).to_have_count(16)
    expect(page.locator("#lookups")).to_contain_text("CC BY-SA 4.0")
    page.wait_for_function("[...document.querySelectorAll('#lookups img')].every(image => image.naturalWidth)")
    expect_ranking(page, "left", rzoo.load_model("pic2word.siglip2"), example)
    usual = expect_ranking(page, "right", keds, example)
    page.locator("#mix input[type=range]").click(position={"x": 1, "y": 3})
    assert expect_ranking(page, "right", keds, example, mix=0) != usual


def test_captions_stay_text_and_a_database_of_features_says_so():
    keds, reference = rzoo.load_model("keds.siglip2"), torch.ones(1, 768)
    keds = rzoo.load_model(replace(keds.record, name="keds.copy"))
    base = keds.lookup.base
    keds.use(replace(base, captions=['"><script>'] * len(base), credit="<b>[a](javascript:alert(1))"))
    shown = lookups_html(keds, reference)
    assert "&lt;script&gt;" in shown and not any(markup in shown for markup in ("<script", "<b>", "<a "))
    keds.use(replace(base, captions=()))
    assert "features only" in lookups_html(keds, reference)
    assert lookups_html(rzoo.load_model("pic2word.siglip2"), reference) == ""
