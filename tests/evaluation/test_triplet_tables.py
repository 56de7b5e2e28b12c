import csv
import io

import pytest
import small_benchmarks as small
from hypothesis import given
from hypothesis import strategies as st

from rzoo import InputError, open_dataset

NAMES = ("a.png", "b c.png", "é.jpg", "d,1.png")
texts = st.text('ab ,;"\t\n|é猫=', min_size=1, max_size=12).map(str.strip).filter(lambda text: text.strip("| "))
triplets = st.lists(st.tuples(st.sampled_from(NAMES), texts, st.sampled_from(NAMES)), min_size=1, max_size=5)
spellings = st.sampled_from(["images/{}", "images\\{}", "./images/{}", "{}", "IMAGES/{}", "C:\\Users\\me\\images\\{}"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    small.write_images([folder / "images" / name for name in NAMES])
    return folder


def read(folder, text, **options):
    (folder / "mine.csv").write_bytes(text.encode())
    return open_dataset("csv", folder / "mine.csv", **options)


@given(
    triplets,
    spellings,
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from([[], [["My triplets", "", ""], []]]),
    st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_a_table_reads_the_same_however_it_was_saved(folder, rows, path, delimiter, ending, mark, case, title, blank):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=ending)
    writer.writerows([*title, map(case, ["reference", "text", "target"])])
    for reference, words, target in rows:
        writer.writerows([[path.format(reference), words, path.format(target)], *blank])
    found = [(t.id, t.reference, t.text, t.target) for t in read(folder, mark + text.getvalue()).triplets]
    assert found == [(str(n), f"images/{a}", words, f"images/{b}") for n, (a, words, b) in enumerate(rows)]


def test_optional_columns(folder):
    header = "Query ID,candidate,caption,target,category,split,tags\n"
    dataset = read(folder, header + "q1,a,red,b c|é,Tops,val,colour\nq2,a,long,é,tops,VAL,\nq3,é,x,a,tops,train,")
    assert [(t.id, t.category, t.tags) for t in dataset.triplets] == [("q1", "Tops", ("colour",)), ("q2", "Tops", ())]
    assert dataset.triplets[0].targets == ("images/b c.png", "images/é.jpg") and dataset.protocol.map_at


def test_the_gallery_is_the_tables_images_or_a_folder(folder):
    table = "reference,text,target\nimages/a.png,red,é.jpg"
    assert read(folder, table).galleries == {"all": ["images/a.png", "images/é.jpg"]}
    whole = read(folder, table, images=folder / "images")
    assert whole.galleries == {"all": sorted(NAMES)} and whole.triplets[0].reference == "a.png"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("picture,words\na,b", "no header row with the columns: reference"),
        ("reference,text,target\na,red,é\na,,é", "line 3: the text is empty"),
        ("reference,text,target\na,red, and long,é", "line 2: 4 cells under 3 headers"),
        ("id,reference,text,target\n1,a,red,é\n1,a,blue,é", "line 3: the id '1' is used twice"),
        ("reference,text,target,split\na,red,é,test", "no split 'val', only test"),
        ("reference,text,target\na,red,mine.csv", "line 2: cannot use 'mine.csv': not a picture"),
        ("reference,text,target\n", "has no queries"),
    ],
)
def test_a_faulty_table_is_refused_by_line(folder, table, cause):
    with pytest.raises(InputError, match=cause):
        read(folder, table)
