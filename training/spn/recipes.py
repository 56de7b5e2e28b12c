"""The paper's settings. A recipe is named after the zoo entry that it reproduces."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pkgutil import resolve_name
from typing import Any

from training.recipe import Recipe
from training.spn.settings import NegativeStudy, StageOne, StageTwo, TextStudy, TripletSettings
from zoo.records import DEFAULT_BACKBONE

_TITLES = {"fashioniq": "FashionIQ", "cirr": "CIRR"}
_SPRC: dict[str, Any] = {"betas": (0.9, 0.98), "weight_decay": 0.05, "learn_tau": True, "dropout": True}

# The base models' own training, on FashionIQ. SPN's tables start from released weights instead.
_STAGE_ONE = {
    "clip4cir": StageOne(backbone="open_clip:RN50x4-quickgelu/openai", batch_size=128, lr=2e-6, epochs=100),
    "combiner": StageOne(
        architecture="combiner", tuned=(), batch_size=4096, lr=2e-5, weight_decay=0, eps=1e-8, epochs=300
    ),
    "tgcir": StageOne(
        architecture="tgcir", backbone="open_clip:ViT-B-16-quickgelu/openai", target_pad=None, batch_size=128, lr=2e-6
    ),
    "blip4cir": StageOne(
        architecture="blip4cir",
        backbone="Salesforce/blip-itm-base-coco",
        tuned=("text",),
        batch_size=512,
        lr=2e-5,
        weight_decay=0.05,
        schedule="cosine",
        epochs=20,
        tau=0.07,
        learn_tau=True,
    ),
    "sprc": StageOne(
        architecture="sprc",
        backbone="Salesforce/blip2-itm-vit-g",
        tuned=("text",),
        batch_size=128,
        lr=2e-5,
        schedule="one-cycle",
        epochs=30,
        tau=0.07,
        **_SPRC,
    ),
    "zero-shot": StageOne(
        backbone="open_clip:ViT-L-14-quickgelu/openai", human=False, generated="zs", batch_size=48, lr=2e-6, epochs=10
    ),
}
_STAGE_TWO = {
    "clip4cir": StageTwo(generated="clip", batch_size=256, lr=2e-5, tau=0.02, epochs=3),
    "combiner": StageTwo(generated="clip", batch_size=256, lr=2e-5, tau=0.02, epochs=3),  # not published: CLIP4CIR's
    "tgcir": StageTwo(generated="tgcir", batch_size=256, lr=2e-5, tau=0.02, epochs=5),
    "blip4cir": StageTwo(generated="blip", batch_size=128, lr=5e-6, tau=0.03, epochs=10, learn_tau=True),
    "sprc": StageTwo(generated="blip2", batch_size=32, lr=1e-5, tau=0.05, epochs=3, **_SPRC),
    "zero-shot": StageTwo(human=False, generated="zs", batch_size=128, lr=2e-6, tau=0.02, epochs=5),
}
# What differs on CIRR, and the models that do not start from their twin in the zoo.
_EXCEPTIONS: dict[str, dict[str, Any]] = {
    "blip4cir.cirr": {"epochs": 10},
    "sprc.cirr": {"lr": 1e-5, "epochs": 50},
    "tgcir-spn.cirr": {"tau": 0.01},
    "blip4cir-spn.cirr": {"lr": 6e-6, "tau": 0.02, "epochs": 3},
    **{
        f"{name}-spn.{data}": {"model": f"runs/{name}.{data}"} for name in ("combiner", "zero-shot") for data in _TITLES
    },
}
# A small Combiner on frozen features, which starts out as the sum that it replaces. A CPU trains it in seconds.
_HEAD: dict[str, Any] = {
    "architecture": "combiner",
    "config": {"projection_width": 128, "hidden_width": 128, "dropout": 0.2, "text_weight": 3.0},
    "lr": 2e-3,
    "tau": 0.02,
    "schedule": "one-cycle",
}
_FROZEN: dict[str, Any] = {"backbone": DEFAULT_BACKBONE, "target_pad": None, "tuned": ()}
_SMALL: dict[str, Any] = _HEAD | {"dataset": "openmoji", "validation": None, "repeats": 3}
_RUNS = {
    StageOne: "stages:stage_one",
    StageTwo: "stages:stage_two",
    NegativeStudy: "studies:negative_types",
    TextStudy: "studies:text_styles",
}


def _recipe(summary: str, settings: TripletSettings) -> Recipe:
    run = f"training.spn.{_RUNS[type(settings)]}"
    return Recipe(summary, settings, lambda given: resolve_name(run)(given))  # PyTorch loads only to train


def _papers_recipes() -> Iterator[tuple[str, Recipe]]:
    for model, (data, title) in product(_STAGE_ONE, _TITLES.items()):
        first, second = f"{model}.{data}", f"{model}-spn.{data}"
        one, two = replace(_STAGE_ONE[model], dataset=data), replace(_STAGE_TWO[model], dataset=data, model=first)
        summary = f"Stage 1 of {model} on {title}: in-batch negatives"
        yield first, _recipe(summary, replace(one, **_EXCEPTIONS.get(first, {})))
        summary = f"Stage 2 of {model} on {title}: generated triplets, against the bank"
        yield second, _recipe(summary, replace(two, **_EXCEPTIONS.get(second, {})))


RECIPES = {
    "head": _recipe(
        "A small Combiner on frozen SigLIP 2, from your own triplets", StageOne(**_HEAD, **_FROZEN, batch_size=128)
    ),
    "spn": _recipe(
        "SPN's stage 2 for any --model: its query side learns against every training image",
        replace(_STAGE_TWO["clip4cir"], generated=None),
    ),
    **dict(_papers_recipes()),
    "negative-types": _recipe(
        "The study of the 15 negative types, on CLIP4CIR", NegativeStudy(**vars(_STAGE_ONE["clip4cir"]))
    ),
    "negative-types.small": _recipe(
        "The same with a small head and the built-in triplets",
        NegativeStudy(**_SMALL, **_FROZEN, batch_size=16, max_steps=200),
    ),
    "text-styles": _recipe(
        "The study of template, rewritten and in-context text, on CLIP4CIR",
        replace(TextStudy(**vars(_STAGE_TWO["clip4cir"])), model="clip4cir.fashioniq", generated=None),
    ),
    "text-styles.small": _recipe(
        "The same with a small head, the built-in pictures and a tiny language model",
        TextStudy(
            **_SMALL,
            model="sum.siglip2",
            language_model="HuggingFaceTB/SmolLM2-135M-Instruct",
            keep=256,
            human=False,
            tune_text=False,
            dropout=True,
            batch_size=32,
            epochs=5,
        ),
    ),
}
