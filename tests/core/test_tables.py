import csv
import io

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexing.errors import InputError
from indexing.tables import read_json_lines, read_table

REQUIRED = {"image": ("image", "image_link"), "text": ("text", "caption")}
cells = st.text(st.sampled_from("ab é,;\t|\"\n'=猫"), min_size=1).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(cells, cells), max_size=5),
    delimiter=st.sampled_from(",;\t"),
    header=st.sampled_from([("image", "text"), ("Image Link", " CAPTION ")]),
    above=st.sampled_from(["", "\ufeff", "My triplets, 2026\r\n\r\n", "sep=;\n"]),
    blank_rows=st.booleans(),
)
def test_a_spreadsheet_s_habits_change_nothing(tmp_path_factory, rows, delimiter, header, above, blank_rows):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    for row in [header, *rows]:
        writer.writerows([row, ["", ""]] if blank_rows else [row])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes((above + text.getvalue()).encode())
    assert read_table(path, REQUIRED).rows == [{"image": image, "text": caption} for image, caption in rows]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("image,text\nà.jpg,x".encode("cp1252"), "not UTF-8"),
        ("image,text\na.jpg,x".encode("utf-16"), "not UTF-8"),
        (b"photo,words\na.jpg,x", "image or image_link; text or caption"),
        (b"image,text\na.jpg,red, not blue", "line 2: 3 cells under 2 headers"),
        (b'image,text\na.jpg,"never closed\nb.jpg,x\n', "line 2: a quote is never closed"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, data, cause):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv", REQUIRED)


def test_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"Image": [7], "text": ["x"], "size": [None]}), tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet", REQUIRED).rows == [{"image": "7", "text": "x", "size": ""}]


def test_json_lines_name_the_line_at_fault(tmp_path):
    (tmp_path / "q.jsonl").write_text('\ufeff{"a": 1}\r\n\r\n[2]\n', encoding="utf-8")
    with pytest.raises(InputError, match="line 3: expected a JSON object"):
        list(read_json_lines(tmp_path / "q.jsonl"))
