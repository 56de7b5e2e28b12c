import io
import os
import re
import time
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import trimesh
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from made_scans import write_scan
from PIL import Image
from playwright.sync_api import expect

from indexing.rooms.drawing.cards import card_name
from indexing.rooms.gallery import open_rooms
from indexing.rooms.room import Room
from rzoo.ui.app import launch
from rzoo.ui.media import public_folder
from rzoo.ui.rooms import PAIRS
from rzoo.ui.rooms_html import EXAMPLES
from rzoo.ui.settings import DemoSettings
from rzoo.ui.uploads import sweep, upload_folder
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.retriever import open_retrievers

expect.set_options(timeout=120_000)
TEXT = "#room-text input"


@pytest.fixture(scope="module")
def retrievers():
    return open_retrievers("rooms", ["roma.objects", "ideal.objects", "relations.objects"])


@pytest.fixture(scope="module")
def client(demo_url):
    return Client(demo_url, analytics_enabled=False, verbose=False)


@pytest.fixture(scope="module")
def visitor(browser, demo_url):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(120_000)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(demo_url)
    page.get_by_role("tab", name="Rooms").click()
    expect(page.locator("#room-columns .card")).to_have_count(12)
    yield page
    page.close()
    assert [url for url in requests if not url.startswith((demo_url, "data:", "blob:"))] == []


@pytest.fixture
def tab(visitor):
    yield visitor
    visitor.set_viewport_size({"width": 1280, "height": 900})
    visitor.keyboard.press("Escape")
    if button(visitor, "Start over").is_enabled():
        button(visitor, "Start over").click()
    expect(visitor.locator("#room-chat .said, .wanted-room")).to_have_count(0)
    choose(visitor, "With and without IDeal")


def button(page, name):
    return page.locator("#rooms").get_by_role("button", name=name, exact=True)


def choose(page, pair):
    page.get_by_label(pair).check()
    for side, model in zip(("left", "right"), PAIRS[pair], strict=True):
        expect(page.locator(f"#room-{side} input")).to_have_value(model)


def say(page, text):
    said = page.locator("#room-chat .said").count()
    page.fill(TEXT, text)
    page.press(TEXT, "Enter")
    expect(page.locator("#room-chat .said")).to_have_count(said + 1)
    expect(page.locator(TEXT)).to_have_value("")


def expect_ranking(page, side, retriever, dialogue):
    """The page shows just what Python gives."""
    for position, hit in enumerate(retriever.rank(dialogue, 6)):
        expect(page.locator(f"#room-{side} .card").nth(position)).to_have_attribute("data-id", hit.id)


def test_a_dialogue_updates_both_rankings_and_can_be_undone(tab, retrievers):
    roma, ideal = retrievers["roma.objects"], retrievers["ideal.objects"]
    tab.locator("#room-chat .choices button").first.click()
    expect(tab.locator("#room-chat .why")).to_contain_text(ideal.ask(EXAMPLES[0]).reason)
    say(tab, answer := "a desk under the <b>window</b> ${1+1} {{x}}")
    expect(tab.locator("#room-chat .said").last).to_have_text(answer)
    dialogue = ideal.converse(EXAMPLES[0], [answer])
    expect_ranking(tab, "left", roma, dialogue)
    expect_ranking(tab, "right", ideal, dialogue)

    button(tab, "Undo").click()
    expect(tab.locator(TEXT)).to_have_value(answer)
    expect_ranking(tab, "right", ideal, EXAMPLES[0])
    tab.locator("#room-left input").click()
    tab.get_by_role("option", name="relations.objects").click()
    expect_ranking(tab, "left", retrievers["relations.objects"], EXAMPLES[0])


def test_relations_is_one_click_away_and_its_matches_are_outlined_in_3d(tab, retrievers):
    choose(tab, "IDeal against relations")
    say(tab, "a pool table")
    expect(tab.locator("#room-chat .asked").last).to_contain_text(
        retrievers["relations.objects"].ask("a pool table").text
    )
    expect(tab.locator("#room-right .matched").first).to_have_text("pool table")
    tab.set_viewport_size({"width": 390, "height": 700})  # also keeps software rendering quick
    tab.locator("#room-right .card button").first.click()
    expect(tab.locator("#room-caption .matched")).to_contain_text("pool table")

    def orange_pixels():
        pixels = np.asarray(Image.open(io.BytesIO(tab.locator("#room-viewer canvas").screenshot())).convert("RGB"))
        return (np.abs(pixels - np.array([245, 94, 30])).max(-1) < 25).sum()

    assert any(orange_pixels() > 30 or tab.wait_for_timeout(500) for _ in range(240))
    tab.keyboard.press("Escape")
    expect(tab.locator("#room-dialog")).to_be_hidden()


def test_a_visitor_on_a_phone_is_shown_a_room_and_sees_where_it_ranks(tab, retrievers):
    choose(tab, "IDeal against relations")
    tab.set_viewport_size({"width": 390, "height": 800})
    button(tab, "Show me a room").click()
    room = open_rooms()[tab.locator(".wanted-room").get_attribute("data-id")]
    say(tab, text := ", ".join(thing.label for thing in room.objects))
    place = [hit.id for hit in retrievers["relations.objects"].rank(text, 240)].index(room.id) + 1
    expect(tab.locator("#room-right .standing")).to_contain_text("Found it" if place == 1 else f"number {place} of")
    left, right = (tab.locator(f"#room-{side}").bounding_box() for side in ("left", "right"))
    assert left["y"] == right["y"] and 0 <= left["x"] < right["x"] <= 390 - right["width"]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_visitor_s_scan_ranks_for_them_alone_until_it_expires(tab, client, tmp_path):
    (tmp_path / "broken.ply").write_text("nonsense")
    scan = write_scan(tmp_path / "my room.ply", "Game room", 40_000)
    tab.set_input_files("#room-sources input[type=file]", [tmp_path / "broken.ply", scan])
    expect(tab.locator("#room-notes .notice")).to_have_text("Skipped broken.ply: it has no PLY header")
    expect(tab.locator("#room-right input")).to_have_value("ideal.views")
    assert not (public_folder("rooms") / card_name(Room("mine", scan=scan, private=True))).exists()
    tab.locator('[data-room="yours/my room.ply"]').click()
    glb = Path(unquote(tab.locator("#room-viewer a[download]").get_attribute("href").partition("file=")[2]))
    tab.keyboard.press("Escape")
    say(tab, "a pool table")
    expect(tab.locator("#room-right .standing")).to_have_text(re.compile(r"Yours: number \d\d? of 241"))
    others = client.predict(text="a pool table", models=["ideal.views"], k=200, api_name="/rooms")
    assert all(hit["id"].startswith("room-") for hit in others["results"]["ideal.views"])

    uploaded = max(upload_folder().glob(f"*/{scan.name}"), key=os.path.getmtime)
    assert glb.stat().st_mtime == pytest.approx(uploaded.stat().st_mtime, abs=0.01)
    os.utime(uploaded, (time.time() - 3601,) * 2)
    sweep(upload_folder(), 3600)
    say(tab, "a guitar")
    expect(tab.locator("#room-status .notice")).to_contain_text("expired")
    expect(tab.locator("#room-right .standing")).to_have_text("Best of 240 rooms")
    button(tab, "Remove them").click()
    expect(button(tab, "Remove them")).to_be_hidden()


def test_the_endpoints_hold_a_dialogue_and_give_a_room_in_3d(client, retrievers):
    relations = retrievers["relations.objects"]
    answer = client.predict(text="a bed", answers=["a lamp"], replies=["no"], k=3, api_name="/rooms")
    dialogue = Dialogue.of("a bed", ["a lamp"])
    dialogue = dialogue.reply("no", relations.ask(dialogue))
    hits = answer["results"]["relations.objects"]
    assert [(hit["id"], hit["score"]) for hit in hits] == [(hit.id, hit.score) for hit in relations.rank(dialogue, 3)]
    assert answer["question"]["text"] == relations.ask(dialogue).text
    file = client.predict(room=hits[0]["id"], highlight="a bed", api_name="/room_3d")
    assert "matched" in trimesh.load_scene(file).geometry


def test_an_uploaded_mesh_gets_its_own_textures_and_no_other_file(client, tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "private.png")
    Image.new("RGB", (8, 8), "blue").save(tmp_path / "sent.png")
    materials = f"newmtl a\nmap_Kd textures/sent.png\nnewmtl b\nmap_Kd {tmp_path / 'private.png'}\n"
    (tmp_path / "room.mtl").write_text(materials)
    corners = "v 0 0 0\nv 4 0 0\nv 4 3 0\nv 0 0 2\nvt 0 0\nvt 1 0\nvt 1 1\n"
    (tmp_path / "room.obj").write_text(f"mtllib room.mtl\n{corners}usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1 4/2 2/3\n")
    files = [handle_file(tmp_path / name) for name in ("room.obj", "room.mtl", "sent.png")]
    answer = client.predict(text="a red wall and a blue floor", scans=files, k=200, api_name="/rooms")
    assert answer["notices"] == [f"room.obj refers to {tmp_path / 'private.png'}, which is not in its folder"]
    assert "yours/room.obj" in [hit["id"] for hit in answer["results"]["ideal.views"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": " "}, "description of the room is empty"),
        ({"text": "a bed " * 1000}, "at most 4,000 characters"),
        ({"text": "a bed", "k": 5000}, "limits are 200 results"),
        ({"text": "a bed", "models": ["sum.siglip2"]}, "no room model"),
        ({"text": "a bed", "gallery": "."}, "no room gallery"),
        ({"text": "a bed", "scans": [handle_file(Path(__file__))]}, "test_rooms_tab.py: a scan must be PLY"),
    ],
)
def test_the_endpoint_refuses_by_name(client, arguments, cause):
    with pytest.raises(AppError, match=cause):
        client.predict(**arguments, api_name="/rooms")


def test_a_host_s_scans_are_indexed_on_first_use_and_not_at_launch(tmp_path, monkeypatch):
    from zoo.methods.views import encoding

    for kind in ("Bathroom", "Bedroom"):
        write_scan(tmp_path / f"{kind}.ply", kind, 20_000)
    (tmp_path / "A broken one.ply").write_text("nonsense")
    drawn, draw = [], encoding._pixels
    monkeypatch.setattr(encoding, "_pixels", lambda room, encoder: drawn.append(room.id) or draw(room, encoder)[::6])
    demo = launch(DemoSettings(rooms=(str(tmp_path),), tabs=("rooms",)), block=False)
    try:
        client = Client(demo.local_url, analytics_enabled=False, verbose=False)
        assert drawn == []
        answers = (client.predict(text="a bed", api_name="/rooms") for _ in range(2000))
        answer = next(answer for answer in answers if answer["complete"])
        assert [hit["id"] for hit in answer["results"]["ideal.views"]] == ["Bedroom.ply", "Bathroom.ply"]
    finally:
        demo.close()
