import json
from dataclasses import replace

from gradio_client import Client
from playwright.sync_api import expect

from indexing.hub import HubAddress, download
from rzoo.ui.zoo_cards import shelves_html
from zoo.checkpoint import read_record, write_record
from zoo.facts import facts_of
from zoo.records import Paper, Scores
from zoo.registry import records

PATIENTLY = {"timeout": 120_000}


def test_every_model_has_a_card_and_visitors_can_add_none(demo_url, page):
    page.goto(demo_url)
    page.get_by_role("tab", name="Zoo").click()
    expect(page.locator("#zoo .model")).to_have_count(len(records()), **PATIENTLY)
    assert not page.locator("#zoo-checkpoint").count()

    card = page.locator('[data-name="sprc-spn.cirr"]')
    expect(card.locator(".reported")).to_contain_text("55.1R@1")
    assert not card.locator(".measured").count()
    card.get_by_text("BibTeX").first.click()
    expect(card.locator("pre").first).to_be_visible()
    expect(page.locator('[data-name="sum.siglip2"]')).to_contain_text("ms a query")

    page.locator("#zoo-words input").fill("megapairs")
    expect(page.locator("#zoo .model h3")).to_have_text(["bge-vl.base"], **PATIENTLY)


def test_the_endpoint_lists_the_models_without_the_host_s_folders(demo_url):
    listed = Client(demo_url, verbose=False, analytics_enabled=False, httpx_kwargs={"timeout": 300}).predict(
        api_name="/models"
    )
    assert [model["name"] for model in listed] == list(records())
    assert records()["combiner.siglip2"].weights not in json.dumps(listed)
    assert next(model for model in listed if model["name"] == "combiner.siglip2")["weights_bytes"] > 0


def test_a_host_who_allows_it_adds_a_checkpoint_which_the_pickers_then_offer(page, tiny_model, own_demo):
    with own_demo(tabs=("zoo", "compose"), allow_checkpoints=True) as url:
        page.goto(url)
        box = page.locator("#zoo-checkpoint input")
        box.fill(str(tiny_model / "absent"))
        box.press("Enter")
        expect(page.get_by_text("no model or checkpoint")).to_be_visible(**PATIENTLY)
        box.fill(str(tiny_model))
        box.press("Enter")
        expect(page.locator("#zoo .model h3").first).to_have_text("combiner.tiny", **PATIENTLY)
        assert str(tiny_model.parent.parent) not in page.locator("#zoo-shelves").inner_html()
        page.get_by_role("tab", name="Compose").click()
        page.locator("#right input").first.click()
        expect(page.get_by_role("option", name="combiner.tiny")).to_be_visible(**PATIENTLY)


def test_a_checkpoint_s_text_stays_text(tiny_model):
    markup = "<img src=x>\"'"
    described = {"papers": (Paper(markup, "javascript:x", markup),), "measured": (Scores(markup, markup, {markup: 1}),)}
    write_record(replace(read_record(tiny_model), name=markup, summary=markup, licence=markup, **described), tiny_model)
    html = shelves_html([read_record(tiny_model)], {})
    assert "<img" not in html and "javascript:" not in html and "&lt;img" in html


def test_a_model_counts_as_downloaded_once_its_own_file_is(hub):
    hub.add("model", "them/models", {"a/best.pt": b"12345", "b/best.pt": b"1"})
    first, second = (replace(records()["sprc.cirr"], weights=f"hf://them/models/*{name}/best.pt") for name in "ab")
    assert not facts_of(first).downloaded
    download(address := HubAddress.parse(first.weights), address.patterns)
    assert (facts_of(first).downloaded, facts_of(first).weights_bytes, facts_of(second).downloaded) == (True, 5, False)
