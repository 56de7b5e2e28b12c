import shlex
from urllib.request import urlopen

import pytest
import small_benchmarks as small
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import rzoo
from rzoo.ui.app import launch
from rzoo.ui.settings import DemoSettings
from rzoo.ui.uploads import sweep, upload_folder

expect.set_options(timeout=120_000)
TEXT = "</textarea><img src=x onerror=alert(1)> $5 & more"
RANKS = {"base": (1, 11, 55, 55, 2, 3, 30, 10), "mine": (1, 1, 4, 55, 40, 1, 12, 11)}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = small.fashioniq(tmp_path_factory.mktemp("tab"), images=True, texts={"dress-1": [TEXT]})
    lists = {name: small.lists_with_ranks(rzoo.open_dataset("fashioniq", root), RANKS[name]) for name in RANKS}
    small.write_json(root / "base.json", lists["base"])
    small.write_lines(root / "mine.trec", small.trec_lines(lists["mine"], "mine 7"))
    small.write_lines(root / "misfit.trec", ["dress-0 Q0 d1 1 2 a", "dress-0 Q0 s1 2 1 a"])
    return root


@pytest.fixture(scope="module")
def address(root, tiny_sum):
    """A file and a live model on images, and two files on rooms."""
    rooms = [f"scene000{number}_00" for number in (1, 2, 3)]
    for name, order in (("up", rooms), ("down", rooms[::-1])):
        small.write_json(root / f"{name}.json", {f"{room}-{n}": order for room in rooms for n in range(10)})
    images = ["fashioniq", root, "name=clothes", "reference=removed", "exact=true", f"model={root}/base.json"]
    scans = ["scanrefer", small.scanrefer(root), f"model={root}/up.json", f"model={root}/down.json"]
    offered = [shlex.join(map(str, words)) for words in ([*images, f"model=live={tiny_sum}"], scans)]
    demo = launch(DemoSettings(benchmarks=tuple(offered), tabs=("zoo", "compare")), block=False)
    yield demo.local_url
    demo.close()


def expect_cases(page, *queries):
    expect(page.locator(".case .query p small")).to_have_text(list(queries))


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        page.click("#compare-upload")
    chooser.value.set_files(path)


def test_from_an_upload_to_the_papers_figure_and_back_by_link(page, address, root):
    page.goto(address)
    page.get_by_role("tab", name="Compare").click()
    expect(page.locator("#compare-scores tr[data-model=base]")).to_contain_text("58.33")
    upload(page, root / "misfit.trec")
    expect(page.locator("#compare-status")).to_contain_text("misfit.trec, line 2: 's1' is not in the dress gallery")
    upload(page, root / "mine.trec")
    page.get_by_role("button", name="Fixed 2").wait_for()
    expect(page.locator("#compare-scores tr[data-model=mine] .gain").first).to_contain_text("−16.67")

    # Text that is pasted or deleted filters as typed text does.
    page.get_by_label("Baseline's rank").fill(">10")
    page.get_by_label("Method's rank").fill("1")
    expect_cases(page, "dress-1")
    expect(page.locator(".case textarea")).to_have_value(TEXT)
    page.get_by_label("Method's rank").clear()
    expect(page.locator(".case")).to_have_count(4)
    page.click("#compare-cases button.fixed")
    expect_cases(page, "dress-2", "dress-1")
    first = page.locator(".case").first
    expect(first.locator("[data-model=base] .rank")).to_have_text("> 50")
    expect(first.locator("[data-model=mine] .tile").nth(3)).to_have_class("tile target")
    painted = "(tile) => tile.firstChild?.naturalWidth && tile.firstChild.alt === tile.title"
    page.wait_for_function(f"[...document.querySelectorAll('.case .tile')].every({painted})")

    page.locator("button.pin").evaluate_all("buttons => buttons.forEach((button) => button.click())")
    expect(page.locator("#compare-pins button")).to_have_count(2)
    first.locator("textarea").fill("something else")
    first.locator("textarea").press("Enter")
    expect(first.locator(".stale")).to_have_count(2)

    page.get_by_role("button", name="Export figure and table").click()
    links = page.locator("#compare-files a")
    expect(links).to_have_count(6)
    files = {link.get_attribute("download"): link.get_attribute("href") for link in links.all()}
    assert "&lt;/textarea&gt;" in urlopen(files["figure.svg"]).read().decode()
    assert r"mine & \textbf{75.00}" in urlopen(files["table.tex"]).read().decode()

    page.get_by_text("Copy link").click()
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    expect_cases(page, "dress-2", "dress-1")
    expect(page.locator("button.pin")).to_have_text(["Pinned", "Pinned"])
    expect(page.get_by_label("Baseline's rank")).to_have_value(">10")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    sweep(upload_folder(), 0)
    assert page.request.get(files["figure.svg"]).status in (403, 404)
    page.click("#compare-cases button.broke")
    expect(page.locator("#compare-status")).to_contain_text("Uploads are deleted after 60 minutes")


def test_rooms_pages_and_the_plot(page, address):
    page.goto(f"{address}?tab=compare&benchmark=scanrefer+val&k=1&outcome=fixed&p=2")
    expect_cases(page, *(f"scene0003_00-{n}" for n in range(5, 10)))
    expect(page.get_by_label("Found in top")).to_have_value("1")
    expect(page.locator(".case .tile img")).to_have_count(5 * 7)
    page.locator("nav .pager button").first.click()
    expect_cases(page, *(f"scene0003_00-{n}" for n in range(5)))
    page.locator("#compare-plot .area").click(position={"x": 3, "y": 3})  # where the broken queries are
    expect(page.locator(".case .rank")).to_have_text(["1", "3"])
    page.get_by_label("Baseline", exact=True).click()
    page.get_by_role("option", name="down").click()
    expect(page.locator("#compare-scores tr[data-model=down]")).to_contain_text("baseline")


def test_the_endpoints(address, root, tmp_path):
    client, mine = Client(address, download_files=tmp_path, analytics_enabled=False), handle_file(root / "mine.trec")
    found = client.predict(rankings=mine, baseline_rank=">10", method_rank="1", api_name="/compare")
    assert [query["id"] for query in found["queries"]] == ["dress-1"]
    assert found["scores"]["mine"]["dress R@10"] == 75 and found["intervals"]["mine"]["R@10"]["gain"]
    edited = client.predict("dress-0", text=TEXT, api_name="/compare_query")["answers"]
    assert edited.keys() == {"live"}
    assert edited["live"]["top"] == client.predict("dress-1", api_name="/compare_query")["answers"]["live"]["top"]
    assert len(client.predict(queries=["shirt-0"], api_name="/compare_export")) == 6
    for arguments, cause in [
        ({"models": ["base", str(root / "mine.trec")]}, "has no model"),
        ({"benchmark": str(root)}, "has no benchmark"),
        ({"limit": 10**6}, "limit is 0 to 200"),
    ]:
        with pytest.raises(AppError, match=cause):
            client.predict(**arguments, api_name="/compare")
