import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexing.digests import file_digest
from indexing.errors import InputError
from indexing.sources import gallery_name, open_gallery


@pytest.fixture
def photo(pictures):
    return lambda number: (pictures / f"{number}.png").read_bytes()


def parquet(columns, features=None):
    metadata = {"huggingface": json.dumps({"info": {"features": features or {}}})}
    pq.write_table(pa.table(columns, metadata=metadata), written := io.BytesIO(), row_group_size=2)
    return written.getvalue()


def test_parquet_with_embedded_pictures(hub, photo, pictures, caplog):
    def shard(numbers):
        images = [{"bytes": None if n is None else photo(n), "path": None} for n in numbers]
        columns = {"image": images, "label": [0, 1, -1], "boxes": [[1], [2], [3]]}
        return parquet(columns, {"label": {"_type": "ClassLabel", "names": ["cat", "dog"]}})

    hub.add("dataset", "me/pets", {"data/test.parquet": shard([0, None, 2]), "data/train.parquet": shard([3, 4, 5])})
    gallery = open_gallery("hf://datasets/me/pets")
    assert gallery.name == gallery_name("hf://datasets/me/pets@v1/data") == "pets"
    assert gallery.ids[:3] == ["data/test.parquet#0", "data/test.parquet#2", "data/train.parquet#0"]
    assert gallery.digests == [file_digest(pictures / f"{n}.png") for n in (0, 2, 3, 4, 5)]
    assert gallery.columns["title"] == ["cat", "", "cat", "dog", ""]
    assert "Skipped data/test.parquet#1: the row holds no picture" in caplog.messages


def test_only_the_named_part_is_downloaded_and_only_once(hub, photo):
    hub.add("dataset", "me/pets", {"train/cat/a.png": photo(0), "train/dog/b.png": photo(1), "test/c.png": photo(2)})
    gallery = open_gallery("hf://datasets/me/pets/train")
    assert (gallery.ids, gallery.columns["label"]) == (["cat/a.png", "dog/b.png"], ["cat", "dog"])
    assert not any("c.png" in path for _, path in hub.requests)
    hub.requests.clear()
    assert open_gallery("hf://datasets/me/pets/train").ids == gallery.ids
    assert not hub.requests


def test_an_image_folder_with_metadata(hub, photo, caplog):
    files = {"train/a.png": photo(0), "test/b.png": photo(1), "test/metadata.csv": b"file_name,text\nb.png,a dog\n"}
    files["train/metadata.jsonl"] = b'{"file_name": "a.png", "text": "a cat"}\n{"file_name": "gone.png"}\n'
    hub.add("dataset", "me/pets", files)
    gallery = open_gallery("hf://datasets/me/pets")
    assert (gallery.ids, gallery.columns["title"]) == (["test/b.png", "train/a.png"], ["a dog", "a cat"])
    assert caplog.messages == ["Skipped train/metadata.jsonl: gone.png: no such file"]


@pytest.mark.parametrize("address", ["hf://datasets/me/shop", "hf://datasets/me/shop/shop.csv"])
def test_a_stranger_s_table_reaches_nothing_on_this_machine(hub, website, photo, pictures, caplog, address):
    website.pages["/inside.png"] = photo(3)
    cells = ["a", pictures / "1.png", "../" * 12 + str(pictures / "2.png"), f"{website.url}/inside.png"]
    rows = "\n".join(map(str, ["image", *cells]))
    hub.add("dataset", "me/shop", {"shop.csv": rows.encode(), "images/a.png": photo(0)})
    assert open_gallery(address).ids == ["images/a.png"]
    causes = [message.rpartition(": ")[2] for message in caplog.messages]
    assert causes == ["it lies outside the data set"] * 2 + ["it leads into a private network"]
    assert not website.requests


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("hf://datasets/me/absent", "cannot download me/absent.*HF_TOKEN"),
        ("hf://datasets/me/packed@nothing", "HTTP 404.*revision"),
        ("hf://datasets/me/packed/absent", "has no absent"),
        ("hf://datasets/me/packed/../..", "leads out of its repository"),
        ("hf://datasets/me/packed", "unpack archives"),
        ("hf://me/packed", "write hf://datasets/me/packed"),
    ],
)
def test_an_address_that_cannot_work_says_why(hub, address, cause):
    hub.add("dataset", "me/packed", {"images.tar": b"x"})
    with pytest.raises(InputError, match=cause):
        open_gallery(address)
