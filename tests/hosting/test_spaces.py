import pickle
import shutil
import sys
import tomllib
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement

from indexing.errors import InputError
from indexing.sources import open_gallery
from rzoo import space
from rzoo.ui import spaces
from zoo.model import load_model
from zoo.registry import find_record, kind_of, records
from zoo.retriever import Query, Retriever

ROOT = Path(__file__).parents[2]


def test_requirements_are_in_step_with_pyproject():
    written = (ROOT / "requirements.txt").read_text()
    assert written == space.space_requirements(), "run scripts/write_requirements.py"
    listed = {Requirement(line).name for line in written.splitlines()[1:]}
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert needed.name in listed
        assert space.PINS.get(needed.name, version(needed.name)) in needed.specifier


def test_the_readme_opens_with_the_space_s_header():
    assert (ROOT / "README.md").read_text(encoding="utf-8").startswith(space.space_header())
    header = yaml.safe_load(space.space_header("no: #1").split("---\n")[1])
    assert (header["title"], header["sdk"], header["python_version"]) == ("no: #1", "gradio", "3.12")
    assert (ROOT / header["app_file"]).exists()


def test_only_large_image_models_need_the_gpu():
    for record in records().values():
        assert spaces.needs_gpu(record) == (record.shelf == "authors" and kind_of(record) == "images"), record.name


@pytest.fixture
def zero_gpu(monkeypatch):
    """A stand-in for the platform's package: it pickles both ways, and counts the calls that would spend quota."""
    calls = []

    def gpu(duration):
        def decorate(function):
            calls.append("decorated")

            def call(*arguments):
                calls.append(arguments[1])
                return pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(arguments)))))

            return call

        return decorate

    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=gpu))
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    monkeypatch.setattr(spaces, "GPU", "cpu:0")
    monkeypatch.setattr(spaces, "_on_the_gpu", {})
    spaces._gpu_function.cache_clear()
    yield calls
    spaces._gpu_function.cache_clear()


def test_on_zero_gpu_the_demo_starts_on_the_cpu_with_a_gpu_function_declared(zero_gpu, tiny_model, monkeypatch):
    launched = []
    monkeypatch.setattr("rzoo.ui.app.launch", lambda settings: launched.append((settings, list(zero_gpu))))
    monkeypatch.setenv("RZOO_MODELS", f"sum.siglip2,{tiny_model}")
    spaces.serve()
    [(settings, before_launch)] = launched
    assert (settings.device, settings.allow_checkpoints, before_launch) == ("cpu", False, ["decorated"])
    assert list(spaces._on_the_gpu) == [str(tiny_model)]


def test_a_large_model_computes_in_the_gpu_function_and_ranks_the_same(zero_gpu, tiny_model, pictures, new_machine):
    query = [Query(pictures / "1.png", "in red")]
    [expected] = Retriever(load_model(tiny_model, "cpu"), open_gallery(pictures)).search(query)
    new_machine()
    record = find_record(tiny_model)
    backbone = shutil.copytree(record.backbone, tiny_model / "backbone")  # other tests share the original's encoder
    model = spaces.load_for_demo(replace(record, shelf="authors", backbone=str(backbone)), "cpu")
    [found] = Retriever(model, open_gallery(pictures)).search(query)
    assert [hit.id for hit in found] == [hit.id for hit in expected]
    assert zero_gpu == ["decorated", "gallery_encoder.encode", "compose"]

    spaces._on_the_gpu.clear()
    (tiny_model / "model.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match="cannot read"):
        model.from_texts(["a hat"])
