"""Trains and scores the three bundled models of composed retrieval."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

from indexing.errors import InputError
from indexing.progress import notice
from training.heads.catalogue import read_catalogue
from training.heads.general import flickr_source, openmoji_source
from training.heads.settings import BundledSettings, SumSettings
from training.heads.start import starting_head
from training.heads.task import HeadTask, Source
from training.loop import train
from training.run_state import open_run
from zoo.checkpoint import save_model
from zoo.composed import ComposedModel
from zoo.compute import Compute
from zoo.datasets import BUILT_IN, checked_root, open_dataset
from zoo.datasets.dataset import Dataset
from zoo.evaluation.live import evaluate_model
from zoo.methods.clip4cir import CLIP4CIR
from zoo.methods.spn_paper import SPN
from zoo.records import Scores
from zoo.retriever import load_image_model

TWIN = "combiner.siglip2"
_TERMS = {
    "myntra": "Param Aggarwal's Fashion Product Images; the photos are the retailer's, treat as research use only",
    "Flickr8k": "Hodosh, Young and Hockenmaier; non-commercial research and education",
    BUILT_IN: "CC BY-SA 4.0",
}


def train_head(settings: BundledSettings) -> Path:
    def build(compute: Compute) -> HeadTask:
        root = _root(settings.data)
        dataset, general = open_dataset("fashioniq", root, "train"), {}
        if settings.flickr_share:
            general["Flickr8k"] = [flickr_source(settings.flickr or root.parent / "flickr8k", settings)]
        if settings.openmoji_share:
            general[BUILT_IN] = [openmoji_source(settings.openmoji_share)]
        catalogue = read_catalogue(dataset, root, settings, 1 - settings.flickr_share - settings.openmoji_share)
        named, model = {dataset.name: catalogue.sources} | general, starting_head(settings, compute)
        spn = settings.bank or settings.positives
        how = "generated positives and " * settings.positives
        how += "every training picture as a negative" if settings.bank else "in-batch negatives"
        model.record = replace(
            model.record,
            summary=f"A small Combiner on frozen features, trained with {how}.",
            baseline=TWIN if spn else None,
            licence="MIT; see the terms of the training data",
            training_data="; ".join(_described(name, sources) for name, sources in named.items()),
            training={},
            papers=(SPN, CLIP4CIR) if spn else (CLIP4CIR,),
            measured=(),
        )
        sources = [source for part in named.values() for source in part]
        if held_out := catalogue.held_out:
            return HeadTask(model, sources, settings, validate=lambda: _tuning_scores(model, held_out))
        tests = _test_sets(root)
        return HeadTask(model, sources, settings, finish=lambda: _measure(model, tests, settings.name))

    return train(build, settings)


def tune_sum(settings: SumSettings) -> None:
    """One number, so a grid does it: the best mean R@10 on the training splits."""
    assert settings.out
    root = _root(settings.data)
    with open_run(settings.out, settings) as state:
        if state is None:
            return notice(f"{settings.out} is already tuned; to tune again, choose another --out")
        model, tests = load_image_model(settings.model, settings.device), _test_sets(root)
        if model.record.architecture != "sum":
            raise InputError(f"{settings.model} is no sum, and has no text weight to tune")
        splits, recalls = [open_dataset("fashioniq", root, "train"), open_dataset(BUILT_IN, None, "train")], {}
        for weight in settings.text_weights:
            model.record = replace(model.record, config={**model.record.config, "text_weight": weight})
            recalls[weight] = round(mean(evaluate_model(model, split).metrics["R@10"] for split in splits), 2)
        best = max(recalls, key=recalls.__getitem__)
        model.record = replace(
            model.record,
            name=settings.name,
            config={**model.record.config, "text_weight": best},
            summary=f"Normalised image + {best:g} x normalised text: the untrained baseline.",
            training_data=f"Only the text weight is tuned, on {' and '.join(map(str, splits))}",
            training={"settings": state.settings, "files": state.files, "R@10 by text weight": recalls},
        )
        _measure(model, tests, settings.name)
        return save_model(model, settings.out)


def _root(data: Path | None) -> Path:
    if data is None:
        raise InputError("give --data, a folder laid out as FashionIQ")
    return checked_root("fashioniq", data)


def _test_sets(root: Path) -> dict[str, Dataset]:
    """By their arguments to `rzoo eval`."""
    return {f"fashioniq {root.name}": open_dataset("fashioniq", root, "val"), BUILT_IN: open_dataset(BUILT_IN)}


def _described(name: str, sources: Sequence[Source]) -> str:
    pictures = sum(len(source.pictures) for source in sources)
    given, generated = (sum(len(getattr(source, part)) for source in sources) for part in ("annotated", "generated"))
    counts = [f"{given:,} triplets"] * bool(given) + [f"{generated:,} generated triplets"] * bool(generated)
    terms = f" ({_TERMS[name]})" if name in _TERMS else ""
    return f"{' and '.join(counts)} over {pictures:,} training pictures of {name}{terms}"


def _tuning_scores(model: ComposedModel, held_out: Dataset) -> dict[str, float]:
    emoji = evaluate_model(model, open_dataset(BUILT_IN, None, "dev")).metrics
    recall = evaluate_model(model, held_out).metrics["R@10"]
    return {"held-out R@10": recall, "openmoji dev R@1": emoji["R@1"], "openmoji dev R@10": emoji["R@10"]}


def _measure(model: ComposedModel, tests: dict[str, Dataset], name: str) -> None:
    measured = []
    for arguments, dataset in tests.items():
        metrics = evaluate_model(model, dataset).metrics
        recalls = {key: round(metrics[key], 2) for key in ("R@1", "R@10", "R@50")}
        command = f"rzoo eval {arguments} --split val --model {name}"
        measured.append(Scores(str(dataset), str(dataset.protocol), recalls, command))
        notice(f"{dataset}: " + ", ".join(f"{key} {value:.1f}" for key, value in recalls.items()))
    model.record = replace(model.record, measured=tuple(measured))
