import json
import runpy
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from indexing.bundle import write
from indexing.errors import InputError
from indexing.sources import open_gallery
from zoo.image_encoder import ImageEncoder


@pytest.fixture
def push(rzoo_cli):
    def call(*arguments):
        outcome = rzoo_cli("push", *arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    return call


@pytest.fixture
def bundle(push, shop, tiny_model, tmp_path, new_machine):
    push("gallery", shop, "--model", tiny_model, "--to", tmp_path / "bundle")
    return tmp_path / "bundle"


def test_a_model_and_a_catalogue_come_back_with_the_same_rankings_and_no_encoding(
    hub, push, shop, pictures, tiny_model, rzoo_cli, new_machine, monkeypatch
):
    def rankings(model, gallery):
        queries = [("--text", "a shirt"), ("--image", pictures / "3.png", "--text", "in red")]
        outcomes = [rzoo_cli("search", "--gallery", gallery, "--model", model, "--json", *query) for query in queries]
        return [json.loads(outcome.out)[str(model)] for outcome in outcomes]

    before = rankings(tiny_model, shop)
    model = push("model", tiny_model, "--to", "hf://me/head").out.strip()
    gallery = push("gallery", shop, "--model", tiny_model, "--to", "hf://me/shop").out.strip()
    assert model == f"hf://me/head@{hub.repositories['model', 'me/head'].head}"
    assert gallery == f"hf://datasets/me/shop@{hub.repositories['dataset', 'me/shop'].head}"
    assert all(repository.private for repository in hub.repositories.values())

    new_machine()
    shop.unlink()
    monkeypatch.setattr(ImageEncoder, "encode", lambda *_: pytest.fail("an image was encoded"))
    assert rankings(model, gallery) == before
    assert len(before[1]) == 6 and "pictures/3.png" not in [hit["id"] for hit in before[1]]
    published = open_gallery(gallery)
    seen, original = (np.asarray(Image.open(path), float) for path in (published.locate(5), pictures / "5.png"))
    assert np.abs(seen - original).mean() < 15


def test_a_model_goes_without_its_run_s_other_files(hub, push, tiny_model):
    for name in ("logs/events", "notes.txt", "knowledge/knowledge.json"):
        (tiny_model / name).parent.mkdir(exist_ok=True)
        (tiny_model / name).write_text("{}")
    said = push("model", tiny_model, "--to", "hf://me/head").err
    files = hub.repositories["model", "me/head"].files
    assert set(files) - {".gitattributes"} == {
        "README.md",
        "rzoo.json",
        "model.safetensors",
        "knowledge/knowledge.json",
    }
    assert "hf://me/head (new, private): 4 files" in said and "model.safetensors" in said
    assert b"license: mit" in files["README.md"]


def test_a_dry_run_says_what_would_go_and_sends_nothing(hub, push, shop, tiny_model):
    said = push("gallery", shop, "--model", tiny_model, "--to", "hf://datasets/me/shop", "--public", "--dry-run").err
    assert all(part in said for part in ("PUBLIC", "12 thumbnails", "cost", "items.parquet", "thumbnails/0000.zip"))
    assert {method for method, _ in hub.requests} == {"GET"}


def test_a_new_version_replaces_the_old_which_stays_at_its_revision(hub, push, shop, tiny_model, monkeypatch):
    monkeypatch.setattr(write, "ITEMS_A_SHARD", 5)
    arguments = "gallery", shop, "--model", tiny_model, "--to", "hf://me/shop"
    first = push(*arguments).out.strip()
    assert len(open_gallery("hf://datasets/me/shop")) == 12
    shop.write_text("\n".join(shop.read_text().splitlines()[:8]))
    hub.requests.clear()
    assert "remove  thumbnails/0002.zip" in push(*arguments).err
    assert hub.requests.count(("PUT", "/upload")) == 3  # items, vectors, and the one shard that changed
    assert (len(open_gallery("hf://datasets/me/shop")), len(open_gallery(first))) == (7, 12)


def test_nothing_goes_into_a_public_or_foreign_repository_by_accident(hub, rzoo_cli, push, tiny_model, monkeypatch):
    public = hub.add("model", "me/open", {})
    hub.add("model", "me/thesis", {"model.safetensors": b"years of work"}, private=True)
    assert "add --public" in rzoo_cli("push", "model", tiny_model, "--to", "hf://me/open").err
    assert "holds other work" in rzoo_cli("push", "model", tiny_model, "--to", "hf://me/thesis").err
    assert "not an empty folder" in rzoo_cli("push", "model", tiny_model, "--to", tiny_model).err
    assert "hf://OWNER/NAME" in rzoo_cli("push", "model", tiny_model, "--to", f"{hub.url}/me/head").err
    assert all(len(repository.commits) == 1 for repository in hub.repositories.values())
    push("model", tiny_model, "--to", "hf://me/open", "--public")
    assert "rzoo.json" in public.files
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    refused = rzoo_cli("push", "model", tiny_model, "--to", "hf://me/new")
    assert refused.status == 1 and "hf auth login" in refused.err.splitlines()[-1]


def test_a_bundle_holds_only_pictures_and_the_chosen_columns(push, shop, pictures, tiny_model, tmp_path, new_machine):
    (pictures / "0.png").write_bytes(b"a secret under a picture's name")
    (pictures / "1.png").write_bytes((pictures / "1.png").read_bytes() + b"a secret after the pixels")
    push("gallery", shop, "--model", tiny_model, "--to", tmp_path / "out", "--column", "Colour", "--credit", "By *us*")
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))
    gallery = open_gallery(tmp_path / "out")
    assert (len(gallery), set(gallery.columns), gallery.credit) == (11, {"title", "link", "group", "colour"}, "By *us*")


def test_features_of_thumbnails_never_pass_for_the_originals(bundle, shop):
    assert not set(open_gallery(bundle).digests) & set(open_gallery(shop).digests)


def test_a_newer_or_damaged_bundle_is_refused_by_name(bundle):
    with zipfile.ZipFile(bundle / "thumbnails/0000.zip", "w") as shard:
        shard.writestr(f"{open_gallery(bundle).digests[0]}.jpg", b"something else")
    with pytest.raises(InputError, match="not the picture that was published"):
        open_gallery(bundle).locate(0)

    np.save(next(bundle.glob("vectors/*.npy")), np.zeros((3, 16), np.float16))
    with pytest.raises(InputError, match="does not hold vectors for its 12 items"):
        open_gallery(bundle)

    items = pq.read_table(bundle / "items.parquet")
    pq.write_table(items.set_column(1, "rzoo.thumbnail", pa.array(["../../notes"] * 12)), bundle / "items.parquet")
    with pytest.raises(InputError, match="digest is not one"):
        open_gallery(bundle)

    (bundle / "rzoo-gallery.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2, newer than format 1"):
        open_gallery(bundle)


def test_a_space_bundles_what_is_local_and_pins_what_is_published(hub, push, shop, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("rzoo.space.DEFAULT_IMAGE_MODEL", str(tiny_model))
    published = push("gallery", shop, "--model", tiny_model, "--to", "hf://me/old").out.strip()
    without_vectors = hub.repositories["dataset", "me/old"].files.items()
    hub.add("dataset", "me/bare", {name: data for name, data in without_vectors if not name.endswith(".npy")})
    galleries = f"{shop}?name=My shop", "openmoji", "hf://datasets/me/old", "hf://datasets/me/bare"
    options = [word for gallery in galleries for word in ("--gallery", gallery)]
    said = push("space", "--to", "hf://spaces/me/demo", *options, "--model", tiny_model, "--single-column").err
    space = hub.repositories["space", "me/demo"]
    assert (space.private, space.sdk) == (True, "gradio")
    assert "needs the secret HF_TOKEN" in said and "galleries/My_shop/items.parquet" in said
    assert {"requirements.txt", "rzoo/ui/style.css", "assets/models/sum.siglip2/rzoo.json"} <= set(space.files)

    for name, data in space.files.items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(data)
    monkeypatch.chdir(tmp_path / "space")
    assert runpy.run_path("app.py")["SETTINGS"] == {
        "RZOO_MODELS": "models/combiner.tiny",
        "RZOO_GALLERIES": f"galleries/My_shop?name=My%20shop,openmoji,{published},galleries/bare",
        "RZOO_SINGLE_COLUMN": "true",
    }
    gallery = open_gallery("galleries/My_shop?name=My%20shop")
    assert (gallery.name, len(gallery), len(list(gallery.shipped_vectors.iterdir()))) == ("My shop", 12, 1)
    assert (tmp_path / "space/models/combiner.tiny/model.safetensors").exists()
