"""The loop's promises, with real processes."""

import errno
import shutil
import signal
import socket
import sys
from contextlib import suppress

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from training_processes import start_rzoo

from training.optimiser import learning_rate
from training.recipe import Settings
from training.run_state import RunState, open_run
from training.spn.losses import sample_negatives
from training.task import Batch
from zoo.checkpoint import read_record
from zoo.model import load_model

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def losses(run):
    return [epoch["loss"] for epoch in read_record(run).training["epochs"]]


def same_weights(one, other):
    one, other = load_file(one / "model.safetensors"), load_file(other / "model.safetensors")
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)


def run_in_two_processes(commands):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    shared |= {"OMP_NUM_THREADS": "1", **({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})}
    ranks = [start_rzoo(commands, threads=1, **shared, RANK=rank, LOCAL_RANK=rank) for rank in "01"]
    try:
        for process in ranks:
            process.join(900)
        assert [process.exitcode for process in ranks] == [0, 0]
    finally:
        for process in ranks:
            process.kill()


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(torch.cuda.device_count() < 2, reason="2 GPUs"))]
)
def test_two_processes_give_the_losses_of_one(device, rzoo_cli, roots, start, backbones, tmp_path):
    common = "--data", roots["fashioniq"], "--batch-size", 8, "--epochs", 3, "--lr", 1e-3, "--tau", 0.1
    common += "--device", device, "--precision", "no", "--eps", 1e-4  # a tiny eps magnifies rounding in zero gradients
    recipes = {
        "every negative": ("clip4cir.fashioniq", "--backbone", backbones["clip4cir"], "--negative-type", 15),
        "several vectors": ("sprc.fashioniq", "--backbone", backbones["sprc"], "--dropout", "false"),
        "sampled bank": ("spn", "--model", start, "--negatives", 5),
    }
    commands = {name: ("train", *recipe, *common, "--out") for name, recipe in recipes.items()}
    run_in_two_processes([(*command, tmp_path / "two" / name) for name, command in commands.items()])
    for name, command in commands.items():
        assert rzoo_cli(*command, tmp_path / "one" / name).status == 0
        one = losses(tmp_path / "one" / name)
        assert one[-1] < one[0] - 0.01, "later losses must depend on the gradients"
        assert losses(tmp_path / "two" / name) == pytest.approx(one, abs=1e-4), name


def test_a_killed_run_resumes_to_the_same_weights(rzoo_cli, roots, tiny_backbone, tmp_path):
    command = "train", "combiner.fashioniq", "--backbone", tiny_backbone, "--batch-size", 4
    command += "--data", roots["fashioniq"], "--epochs", 3, "--lr", 1e-3, "--schedule", "cosine", "--device", "cpu"
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    process = start_rzoo([(*command, "--out", killed, "--save-seconds", 0)], torch.get_num_threads(), kill_at=6)
    process.join(900)
    assert process.exitcode == -signal.SIGKILL
    (killed / ".partial-write").mkdir()
    assert "unfinished run" in rzoo_cli("search", "--model", killed, "--text", "red").err
    assert "lr = 0.001, not 0.01" in rzoo_cli(*command, "--out", killed, "--lr", 0.01).err
    assert "at step 6" in rzoo_cli(*command, "--out", killed).err
    assert rzoo_cli(*command, "--out", whole).status == 0
    assert same_weights(killed, whole)
    assert read_record(killed).training == read_record(whole).training
    assert sorted(file.name for file in killed.iterdir()) == ["README.md", "model.safetensors", "rzoo.json"]


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell's background job starts with it ignored."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


def stop_at(monkeypatch, step, stop):
    def rate(settings, now, *rest):
        if now == step:
            stop()
        return learning_rate(settings, now, *rest)

    monkeypatch.setattr("training.loop.learning_rate", rate)


@pytest.fixture
def command(roots, start):
    return "train", "spn", "--model", start, "--data", roots["fashioniq"], "--batch-size", 4, "--device", "cpu", "--out"


def test_ctrl_c_loses_no_step(rzoo_cli, trained, roots, tiny_backbone, tmp_path, monkeypatch):
    clip = trained("clip4cir.fashioniq", "clip", "--backbone", tiny_backbone)
    command = "train", "combiner.fashioniq", "--model", clip, "--data", roots["fashioniq"], "--batch-size", 4
    command += "--epochs", 3, "--device", "cpu", "--out"
    stop_at(monkeypatch, 5, lambda: signal.raise_signal(signal.SIGINT))
    assert rzoo_cli(*command, tmp_path / "stopped").status == 130
    assert "at step 6" in rzoo_cli(*command, tmp_path / "stopped").err
    monkeypatch.undo()
    rzoo_cli(*command, tmp_path / "whole")
    assert same_weights(tmp_path / "stopped", tmp_path / "whole")


def test_a_crash_loses_no_finished_epoch(rzoo_cli, command, tmp_path, monkeypatch):
    stop_at(monkeypatch, 6, sys.exit)
    with suppress(SystemExit):
        rzoo_cli(*command, tmp_path / "run", "--save-seconds", 3600)
    monkeypatch.undo()
    assert "at step 4" in rzoo_cli(*command, tmp_path / "run").err


def test_a_full_disk_keeps_the_last_state(rzoo_cli, command, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    limits, run = resource.getrlimit(resource.RLIMIT_FSIZE), tmp_path / "run"

    def save_state(state, folder, save=RunState.save):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000 if state.step > 2 else limits[0], limits[1]))
        try:
            save(state, folder)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    def save_nothing(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(RunState, "save", save_state)
    outcome = rzoo_cli(*command, run, "--save-seconds", 0)
    assert outcome.status == 1 and "File too large; once it can, the same command resumes" in outcome.err
    assert [file.name for file in run.iterdir()] == ["resume.pt"]
    monkeypatch.undo()
    monkeypatch.setattr("zoo.checkpoint.write_record", save_nothing)
    outcome = rzoo_cli(*command, run)
    assert "at step 2" in outcome.err and "No space left" in outcome.err
    assert "unfinished run" in rzoo_cli("search", "--model", run, "--text", "red").err
    monkeypatch.undo()
    assert "at step 12" in rzoo_cli(*command, run).err
    rzoo_cli(*command, tmp_path / "whole")
    assert same_weights(run, tmp_path / "whole")


def test_a_run_resumes_neither_on_other_data_nor_from_a_damaged_state(rzoo_cli, roots, start, tmp_path, monkeypatch):
    data, run = shutil.copytree(roots["fashioniq"], tmp_path / "data"), tmp_path / "run"
    command = "train", "spn", "--model", start, "--data", data, "--batch-size", 4, "--out", run
    stop_at(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    rzoo_cli(*command)
    captions = data / "captions/cap.dress.train.json"
    captions.write_text(captions.read_text().replace("is red", "is pink"))
    assert "data or the starting model" in rzoo_cli(*command).err
    torch.save({"format": 99}, run / "resume.pt")
    assert "format 99" in rzoo_cli(*command).err
    (run / "resume.pt").write_bytes((run / "resume.pt").read_bytes()[:200])
    assert "is damaged" in rzoo_cli(*command).err


def test_a_folder_is_not_shared_with_another_run_or_a_users_readme(rzoo_cli, command, tmp_path):
    with open_run(tmp_path, Settings()):
        assert "another run is writing" in rzoo_cli(*command, tmp_path).err
    tmp_path.mkdir(exist_ok=True)
    (tmp_path / "README.md").write_text("mine")
    assert "would replace" in rzoo_cli(*command, tmp_path).err


def test_the_seed_decides_the_run(trained, start):
    runs = [trained("spn", str(n), "--model", start, "--seed", seed, "--device", "cpu") for n, seed in enumerate("112")]
    assert same_weights(runs[0], runs[1]) and not same_weights(runs[0], runs[2])


def test_the_best_epoch_is_the_one_kept(trained, start, monkeypatch):
    scores = iter([10.0, 30.0, 20.0])
    monkeypatch.setattr("training.spn.validation.Validation.scores", lambda *_, **__: {"Rmean": next(scores)})
    best = trained("spn", "best", "--model", start, "--epochs", 3, "--device", "cpu")
    monkeypatch.undo()
    second = trained("spn", "second", "--model", start, "--epochs", 2, "--validation", "none", "--device", "cpu")
    assert same_weights(best, second)
    assert read_record(best).measured[0].metrics == {"Rmean": 30.0}


def test_a_finished_run_is_never_replaced_or_mistaken_for_another(trained, rzoo_cli, roots, start, tmp_path):
    run = trained("spn", "run", "--model", start)
    written = (run / "model.safetensors").stat().st_mtime_ns
    trained("spn", "run", "--model", start)
    assert (run / "model.safetensors").stat().st_mtime_ns == written
    (tmp_path / start.name).symlink_to(start)
    options = "--data", roots["fashioniq"], "--batch-size", 8, "--epochs", 1, "--lr", 1e-3, "--out", run
    outcome = rzoo_cli("train", "spn", "--model", tmp_path / start.name, *options)
    assert outcome.status == 1 and "other folders" in outcome.err


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "bf16"), pytest.param("cuda", "fp16", marks=needs_gpu), pytest.param("cuda", "auto", marks=needs_gpu)],
)
@pytest.mark.parametrize("family", ["clip4cir", "tgcir", "blip4cir", "sprc"])
def test_mixed_precision_follows_full_precision(family, device, precision, trained, backbones):
    def both_stages(name, *options):
        options += "--dropout", "false", "--tau", 0.1, "--validation", "none"
        first = trained(f"{family}.fashioniq", f"{name}-1", "--backbone", backbones[family], *options)
        return losses(first) + losses(trained("spn", f"{name}-2", "--model", first, *options))

    mixed, full = (
        both_stages("mixed", "--device", device, "--precision", precision),
        both_stages("full", "--device", "cpu"),
    )
    assert mixed != full and mixed == pytest.approx(full, rel=0.1)


@needs_gpu
@pytest.mark.parametrize("family", ["clip4cir", "tgcir", "blip4cir", "sprc"])
def test_a_gpu_gives_the_cpus_queries(family, trained, backbones):
    run = trained(f"{family}.fashioniq", "run", "--backbone", backbones[family], "--device", "cuda")
    pixels, queries = np.random.default_rng(0).normal(size=(2, 3, 32, 32)).astype(np.float32), []
    for device in ("cpu", "cuda"):
        model = load_model(run, device)
        references = torch.from_numpy(model.reference_encoder.encode(pixels)).to(device, torch.float32)
        queries.append(model.compose(references, ["is red", "make it blue"]).detach().cpu())
    assert (queries[0] * queries[1]).sum(dim=1).min() > 0.99


def test_sampled_negatives_are_distinct_uniform_and_never_the_target():
    targets = np.arange(2000) % 10
    rows = np.concatenate([sample_negatives(targets, 10, 4, Batch(targets, targets, seed=seed)) for seed in range(5)])
    assert all(len({target, *row}) == 5 for target, row in zip(np.tile(targets, 5), rows.tolist(), strict=True))
    assert np.bincount(rows.ravel()) == pytest.approx([4000] * 10, rel=0.05)


def test_schedules():
    def rates(**settings):
        return [learning_rate(Settings(lr=1, **settings), step, 100, step // 10) for step in (0, 4, 50, 99)]

    assert rates() == [1, 1, 1, 1]
    assert rates(schedule="cosine")[2:] == pytest.approx([0.5, 0], abs=1e-3)
    assert rates(schedule="one-cycle")[:2] == [0.2, 1]
    assert rates(schedule="step", decay_epoch=5) == [1, 1, 0.1, 0.1]
