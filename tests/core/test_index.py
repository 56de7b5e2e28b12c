import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toy import ToyEncoder

from indexing import store
from indexing.errors import InputError
from indexing.folders import open_folder
from indexing.index import build_index, index_so_far
from indexing.store import VectorStore


def index(folder, encoder):
    """Also checks that every id has its own file's vector."""
    built = build_index(open_folder(folder), encoder)
    expected = [encoder.read(folder / item) for item in built.gallery.ids]
    assert np.array_equal(built.features, expected)
    return built.gallery.ids


def test_only_new_or_changed_files_are_encoded(pictures, empty_cache):
    index(pictures, ToyEncoder())
    (pictures / "0.png").unlink()
    Image.new("RGB", (9, 9), "red").save(pictures / "1.png")
    (pictures / "deep/er").mkdir(parents=True)
    Image.new("RGB", (9, 9), "blue").save(pictures / "deep/er/新.JPG")
    ids = index(pictures, encoder := ToyEncoder())
    assert encoder.encoded == 2
    assert "0.png" not in ids and "deep/er/新.JPG" in ids


def test_a_file_replaced_with_the_same_size_and_time_is_noticed(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setattr("indexing.digests._SETTLED_NS", 0)
    for colour in ("red", "blue"):
        Image.new("RGB", (8, 8), colour).save(tmp_path / "a.bmp")
        os.utime(tmp_path / "a.bmp", (1, 1))
        assert index(tmp_path, ToyEncoder()) == ["a.bmp"]


def test_a_copied_gallery_is_not_encoded_again_and_nothing_is_written_into_it(pictures, tmp_path, empty_cache):
    index(pictures, ToyEncoder())
    index(shutil.copytree(pictures, tmp_path / "copy"), encoder := ToyEncoder())
    assert encoder.encoded == 0
    assert len(list(pictures.iterdir())) == 12


def test_another_encoder_never_sees_these_vectors(pictures, empty_cache):
    index(pictures, ToyEncoder())
    index(pictures, other := ToyEncoder("other"))
    assert other.encoded == 12


def test_an_interrupted_run_can_be_searched_and_resumes(pictures, empty_cache):
    with pytest.raises(KeyboardInterrupt):
        index(pictures, ToyEncoder(fail_after=8))
    assert len(index_so_far(open_folder(pictures), ToyEncoder()).gallery) == 8
    index(pictures, encoder := ToyEncoder())
    assert encoder.encoded == 4


def test_skipped_files_are_named_and_ids_stay_aligned(pictures, empty_cache, caplog):
    for name in ("3-broken.jpg", "4-broken-too.jpg"):
        (pictures / name).write_bytes(b"no")
    (pictures / "notes.txt").write_text("hello")
    (pictures / "gone.png").symlink_to(pictures / "nowhere")
    (pictures / "loop").symlink_to(pictures)
    (pictures / "5.png").rename(pictures / "no-extension")
    ids = index(pictures, ToyEncoder())
    assert len(ids) == 12 and "no-extension" in ids
    assert all(name in caplog.text for name in ("3-broken.jpg: not an image", "4-broken-too", "notes.txt", "gone.png"))


@pytest.mark.parametrize("damage", ["header", "truncation", "one vector"])
def test_a_damaged_store_is_rebuilt(pictures, empty_cache, damage):
    index(pictures, encoder := ToyEncoder())
    path = VectorStore("toy").path
    data, vector = path.read_bytes(), encoder.read(pictures / "3.png").astype(np.float16).tobytes()
    damaged = {
        "header": b"x" * 64 + data[64:],
        "truncation": data[:20_000],
        "one vector": data.replace(vector, vector[::-1]),
    }
    path.write_bytes(damaged[damage])
    index(pictures, encoder := ToyEncoder())
    assert encoder.encoded == (1 if damage == "one vector" else 12)


def test_a_large_index_is_memory_mapped_and_its_damage_is_repaired(pictures, empty_cache, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES_IN_MEMORY", 300)
    matrix = Path(build_index(open_folder(pictures), ToyEncoder()).features.filename)
    matrix.write_bytes(matrix.read_bytes()[:-50] + bytes(50))
    assert len(index(pictures, encoder := ToyEncoder())) == 12
    assert encoder.encoded == 0


def test_a_newer_format_is_refused_by_name(pictures, empty_cache):
    with closing(sqlite3.connect(VectorStore("toy").path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"toy\.sqlite has format 99"):
        index(pictures, ToyEncoder())


def index_in_a_process(folder, preamble=""):
    program = f"""
import sys
from pathlib import Path
from toy import ToyEncoder
from indexing.folders import open_folder
from indexing.index import build_index
{preamble}
print(len(build_index(open_folder(Path(sys.argv[1])), ToyEncoder()).gallery))
"""
    command = [sys.executable, "-B", "-c", program, folder]
    return subprocess.Popen(
        command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


@pytest.fixture
def many_pictures(tmp_path):
    for number in range(600):
        Image.new("RGB", (4, 4), (number % 256, number // 256, 0)).save(tmp_path / f"{number}.png")
    return tmp_path


def test_two_processes_can_index_one_gallery_at_once(many_pictures, empty_cache):
    processes = [index_in_a_process(many_pictures) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == ["600\n"] * 2
    index(many_pictures, encoder := ToyEncoder())
    assert encoder.encoded == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
@pytest.mark.parametrize(
    "fault",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))",
        "import os; encode = ToyEncoder.encode; "
        "ToyEncoder.encode = lambda self, batch: os.kill(os.getpid(), 9) if self.encoded > 99 else encode(self, batch)",
    ],
    ids=["full disk", "kill"],
)
def test_a_fault_loses_no_finished_work(many_pictures, empty_cache, fault):
    process = index_in_a_process(many_pictures, fault)
    process.communicate()
    assert process.returncode != 0
    assert len(index(many_pictures, encoder := ToyEncoder())) == 600
    assert 0 < encoder.encoded <= 500


@given(states=st.lists(st.dictionaries(st.sampled_from("abcdef"), st.none() | st.integers(0, 5)), max_size=4))
def test_any_history_of_a_folder_gives_the_index_of_its_last_state(tmp_path_factory, states):
    folder = tmp_path_factory.mktemp("history")
    for state in states:
        for file in folder.iterdir():
            file.unlink()
        for name, shade in (state | {"z": 0}).items():
            path = folder / f"{name}.png"
            path.write_bytes(b"broken") if shade is None else Image.new("L", (4, 4), shade * 40).save(path)
        readable = sorted(f"{name}.png" for name, shade in (state | {"z": 0}).items() if shade is not None)
        assert index(folder, ToyEncoder("history")) == readable
