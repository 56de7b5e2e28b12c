import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest
import yaml
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from local_servers import serving
from packaging.requirements import Requirement

from indexing.sources import open_gallery
from rzoo import space
from rzoo.ui import spaces
from zoo.model import load_model
from zoo.registry import kind_of, records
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


class Scheduler:
    """The routes of ZeroGPU's device service that the `spaces` package calls."""

    def __init__(self):
        self.paths, self.bookings, self.refusing = [], [], False

    def __call__(self, method, path, headers, body):
        self.paths.append(path)
        as_json = {"Content-Type": "application/json"}
        if path != "/schedule":
            return 200, {}, b""
        if self.refusing:
            return 429, as_json, {"left": 3, "wait": 3600}
        self.bookings.append((headers.query.get("token"), int(headers.query["durationSeconds"])))
        return 200, as_json, {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "none", "allowToken": "yes"}


# There is no GPU to hand the weights to, so the forked process keeps the package's own emulation of CUDA on the CPU,
# which also refuses tensors on mixed devices. It thus computes in MKL, and would spin for ever on a lock that another
# thread held there at the fork. A pause that keeps the interpreter's lock lets those threads leave MKL first.
WITHOUT_A_GPU = """
import ctypes, functools, os, runpy
os.register_at_fork(before=functools.partial(ctypes.PyDLL(None).sleep, 1))

from spaces.zero import torch as platform
from rzoo.ui import spaces

platform.pack = platform.unpatch = platform.init = platform.move = lambda *_, **__: 0
compute = spaces._compute
spaces._compute = lambda call: (platform.enter_mode(), compute(call))[1]
runpy.run_path("app.py", run_name="__main__")
"""
VISITOR = "header.e30.signature"


@contextmanager
def zero_gpu_space(scheduler, port, **variables):
    with serving(scheduler) as service:
        platform = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": service, "GRADIO_SERVER_PORT": str(port)}
        environment = os.environ | platform | {"RZOO_TABS": "compose"} | variables
        command = [sys.executable, "-c", WITHOUT_A_GPU]
        with subprocess.Popen(command, cwd=ROOT, env=environment, start_new_session=True) as space_process:
            try:
                while space_process.poll() is None:
                    with suppress(httpx.TransportError):
                        httpx.get(url := f"http://127.0.0.1:{port}", timeout=120)
                        break
                    time.sleep(0.5)
                options = {"headers": {"X-IP-Token": VISITOR}, "httpx_kwargs": {"timeout": 300}}
                yield Client(url, verbose=False, analytics_enabled=False, **options)
            finally:
                os.killpg(space_process.pid, signal.SIGKILL)  # with the workers that it forked


@pytest.mark.skipif(sys.platform != "linux", reason="the spaces package reads /proc")
def test_on_zero_gpu_only_a_large_model_spends_quota_and_it_ranks_the_same(tiny_model, pictures, free_port):
    shutil.move(pictures / "0.png", upload := pictures.parent / "upload.png")
    scheduler = Scheduler()
    with zero_gpu_space(scheduler, free_port, RZOO_MODELS=str(tiny_model), RZOO_GALLERIES=str(pictures)) as client:

        def search(model, text):
            for _ in range(600):
                try:
                    answer = client.submit(handle_file(upload), text, [model], api_name="/search").result(timeout=300)
                    if answer["complete"]:
                        return [hit["id"] for hit in answer["results"][model]]
                except AppError as error:
                    if "try again in a moment" not in str(error):
                        raise
                time.sleep(0.5)
            pytest.fail("the gallery was never indexed")

        def spent():
            return [seconds for token, seconds in scheduler.bookings if token == VISITOR]

        assert len(search("sum.siglip2", "in red")) == 10
        assert spent() == []
        found = search("combiner.tiny", "in red")
        assert search("combiner.tiny", "in red") == found
        assert spent() == [spaces.QUERY_SECONDS] * 2  # the upload and the query, once
        assert scheduler.paths[0] == "/startup-report"

        scheduler.refusing = True
        with pytest.raises(AppError, match=r"needs a GPU.*exceeded your ZeroGPU quota"):
            search("combiner.tiny", "in blue")
        assert len(search("sum.siglip2", "in blue")) == 10
    [expected] = Retriever(load_model(tiny_model, "cpu"), open_gallery(pictures)).search([Query(upload, "in red")])
    assert found == [hit.id for hit in expected]
