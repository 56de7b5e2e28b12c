import json
import shutil
import unicodedata

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from indexing.errors import InputError
from indexing.sources import gallery_name, open_gallery
from rzoo.ui.settings import DemoSettings


def table(pictures, text, name="table.csv"):
    (path := pictures.parent / name).write_text(text, encoding="utf-8")
    return path


def contents(gallery):
    return list(gallery.ids), list(gallery.digests), {name: list(cells) for name, cells in gallery.columns.items()}


def test_a_product_feed_needs_no_mapping(shop):
    gallery = open_gallery(shop)
    assert (gallery.name, gallery.ids[3], gallery.locate(3).name) == ("shop", "pictures/3.png", "3.png")
    assert gallery.cells(3) == {
        "catalogue_id": "s3",
        "image_link": "pictures/3.png",
        "item_group_id": "g1",
        "colour": "blue",
        "cost": "3.50",
        "title": "Shirt 1",
        "link": "https://shop.example/1",
        "group": "g1",
    }


def test_search_gives_one_result_a_product_with_its_columns_and_filters(shop, tiny_model, rzoo_cli):
    def search(*more):
        outcome = rzoo_cli("search", "--gallery", shop, "--model", tiny_model, "--text", "x", "-k", 99, "--json", *more)
        return json.loads(outcome.out)[str(tiny_model)]

    assert sorted(hit["title"] for hit in search()) == [f"Shirt {n}" for n in range(6)]
    assert sorted(hit["catalogue_id"] for hit in search("--where", "colour=red")) == [
        "s0",
        "s10",
        "s2",
        "s4",
        "s6",
        "s8",
    ]


def test_parquet_gives_the_same_gallery_as_csv(shop):
    as_text = pyarrow.csv.ConvertOptions(column_types={"cost": pa.string()})
    pq.write_table(pyarrow.csv.read_csv(shop, convert_options=as_text), shop.with_suffix(".parquet"))
    assert contents(open_gallery(shop.with_suffix(".parquet"))) == contents(open_gallery(shop))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(",;\t"), st.booleans(), st.booleans(), st.booleans(), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_a_spreadsheet_s_table_gives_the_same_gallery(shop, delimiter, marked, titled, windows, ending):
    header, *rows = shop.read_text().splitlines()
    rows = [row.replace("pictures/", "C:\\Users\\me\\Pictures\\") if windows else row for row in rows]
    lines = ["Spring range"] * titled + [header.replace("title", " Title").replace("image_link", "Image Link"), *rows]
    saved = shop.with_name("saved.csv")
    saved.write_bytes(("\ufeff" * marked + ending.join(lines).replace(",", delimiter)).encode())
    clean, read = open_gallery(shop), open_gallery(saved)
    assert contents(read)[:2] == contents(clean)[:2]
    assert all(read.columns[name] == clean.columns[name] for name in ("title", "link", "group", "colour"))


def test_other_columns_are_mapped_in_the_source_also_from_a_variable(pictures, monkeypatch):
    path = table(pictures, "Bild,Artikel Name,Seite,Modell,title\n4,Hemd,https://a.example,m,Herr\n")
    source = f"{path}?image=bild&title=Artikel Name&link=Seite&group=Modell&name=Mein%2C Laden"
    monkeypatch.setenv("RZOO_GALLERIES", f"openmoji,{source}")
    gallery = open_gallery(DemoSettings.from_environment().galleries[1])
    assert gallery.name == gallery_name(source) == "Mein, Laden"
    assert gallery.ids == ["pictures/4.png"]
    assert [gallery.cells(0)[name] for name in ("title", "group", "catalogue_title")] == ["Hemd", "m", "Herr"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("Bild,Name\n1,x\n", "", r"no column of pictures.*\?image=COLUMN"),
        ("image,Name\n1,x\n", "?title=nom", "no column 'nom'.*image, Name"),
        ("image\n1\n", "?tittle=x", "'tittle' is no option"),
        ("image\n1\n", "?folder=absent", "no folder"),
        ("image\n", "", "has no rows"),
        ("id\n77\n78\n", "", "no picture found for any row.*line 2: 77: no such file"),
    ],
)
def test_a_table_that_cannot_work_says_why(pictures, text, options, cause):
    with pytest.raises(InputError, match=cause):
        open_gallery(f"{table(pictures, text)}{options}")


def test_rows_without_a_picture_are_named(pictures, caplog):
    (pictures / "notes.txt").write_text("not for visitors")
    shutil.copy(pictures / "2.png", pictures / "2.jpg")
    gallery = open_gallery(table(pictures, "image,n\n1.0,a\ngone.png,b\n,c\npictures/notes.txt,d\n2,e\n3.PNG,f\n"))
    assert dict(zip(gallery.ids, gallery.columns["n"], strict=True)) == {"pictures/1.png": "a", "pictures/3.png": "f"}
    assert caplog.messages == [
        "Skipped table.csv, line 3: gone.png: no such file",
        "Skipped table.csv, line 4: the image cell is empty",
        "Skipped table.csv, line 5: pictures/notes.txt: not a picture",
        "Skipped table.csv, line 6: 2: it could be pictures/2.jpg or pictures/2.png",
    ]


def test_a_missing_id_is_not_filled_from_an_unrelated_folder(pictures):
    (pictures.parent / "holiday").mkdir()
    (pictures / "7.png").rename(pictures.parent / "holiday" / "7.png")
    path = table(pictures, "id\n5\n6\n7\n")
    assert open_gallery(path).ids == ["pictures/5.png", "pictures/6.png"]
    assert open_gallery(f"{path}?folder=holiday").ids == ["holiday/7.png"]


def test_accents_match_however_they_are_composed(pictures):
    (pictures / "0.png").rename(pictures / unicodedata.normalize("NFD", "café.png"))
    assert len(open_gallery(table(pictures, "image\nCafé.png\n"))) == 1


def test_rows_that_share_a_picture_or_a_product(pictures):
    sizes = open_gallery(table(pictures, "image,size,group\n1.png,S,men\n1.png,M,men\n"))
    assert sizes.ids == ["pictures/1.png", "pictures/1.png#2"]
    assert "group" not in sizes.columns  # a department, not a product
    angles = open_gallery(table(pictures, "sku,image,name\nA,1.png,Hat\nA,2.png,\nB,3.png,Cap\n"))
    assert (angles.columns["group"], angles.columns["title"]) == (["A", "A", "B"], ["Hat", "Hat", "Cap"])


@pytest.mark.parametrize("blank", ["0", "N/A", "-", "#N/A", "NULL", "4.00638E+12"])
@pytest.mark.parametrize("header", ["parent_id", "sku"])
def test_a_placeholder_or_a_rounded_barcode_does_not_fold_products_into_one(pictures, header, blank):
    rows = f"image,{header},title\n1,{blank},Hat\n2,{blank},\n3,A,Cap\n4,A,\n"
    columns = open_gallery(table(pictures, rows)).columns
    assert (columns["group"], columns["title"]) == (["", "", "A", "A"], ["Hat", "", "Cap", "Cap"])


def test_ids_that_lost_their_zeros_and_file_links_find_their_pictures(pictures):
    for old, new in [("0", "0042"), ("1", "007"), ("2", "my hat")]:
        (pictures / f"{old}.png").rename(pictures / f"{new}.png")
    gallery = open_gallery(table(pictures, "ID\n42\n7\nfile:///C:/Users/me/my%20hat.png\n"))
    assert gallery.ids == ["pictures/0042.png", "pictures/7.png", "pictures/my hat.png"]
    assert gallery.cells(0) == {"catalogue_id": "42"}


def test_the_host_s_folders_stay_out_of_ids_and_columns(pictures):
    gallery = open_gallery(table(pictures, f"path\n{pictures / '1.png'}\n"))
    assert (gallery.ids, gallery.cells(0)) == (["pictures/1.png"], {"path": "pictures/1.png"})


@pytest.mark.parametrize(
    ("file", "count", "item", "title"),
    [
        ("myntra/styles.csv", 7276, "images/10003.jpg", "Nike Women As Nike Eleme White T-Shirt"),
        ("clothing/images.csv", 1200, "images/5d3a1404-697f-479f-9090-c1ecd0413d27.jpg", "Shorts"),
    ],
)
def test_real_tables_work_as_they_are(shared, caplog, file, count, item, title):
    gallery = open_gallery(shared / "data/images" / file)
    assert (len(gallery), gallery.ids[0], gallery.cells(0)["title"]) == (count, item, title)
    assert "group" not in gallery.columns
    assert not caplog.messages


def test_paths_may_start_with_the_folder_that_is_named(pictures):
    (table := pictures.parent / "shop.csv").write_text(f"image\n{pictures.name}/0.png\n1.png\n")
    assert len(open_gallery(f"{table}?folder={pictures.name}")) == 2
