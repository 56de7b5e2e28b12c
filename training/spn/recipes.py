"""The paper's settings. A recipe is named after the zoo entry that it reproduces."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from training.recipe import Recipe
from training.spn.settings import StageOne, StageTwo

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
# What differs on CIRR, and the models that do not start from a backbone or from their twin in the zoo.
_EXCEPTIONS: dict[str, dict[str, Any]] = {
    "blip4cir.cirr": {"epochs": 10},
    "sprc.cirr": {"lr": 1e-5, "epochs": 50},
    "tgcir-spn.cirr": {"tau": 0.01},
    "blip4cir-spn.cirr": {"lr": 6e-6, "tau": 0.02, "epochs": 3},
    **{f"combiner.{data}": {"model": f"clip4cir.{data}"} for data in _TITLES},
    **{
        f"{name}-spn.{data}": {"model": f"runs/{name}.{data}"} for name in ("combiner", "zero-shot") for data in _TITLES
    },
}


def _recipe(name: str, summary: str, settings: StageOne | StageTwo) -> dict[str, Recipe]:
    stage = "training.spn.stages:stage_one" if isinstance(settings, StageOne) else "training.spn.stages:stage_two"
    chosen = replace(settings, **_EXCEPTIONS.get(name, {}))
    return {name: Recipe(summary, chosen, lambda given: resolve_name(stage)(given))}  # PyTorch loads only to train


RECIPES = _recipe(
    "spn",
    "SPN's stage 2 for any --model: its query side learns against every training image",
    replace(_STAGE_TWO["clip4cir"], generated="any"),
)
for _model in _STAGE_ONE:
    for _data, _title in _TITLES.items():
        RECIPES |= _recipe(
            f"{_model}.{_data}",
            f"Stage 1 of {_model} on {_title}: in-batch negatives",
            replace(_STAGE_ONE[_model], dataset=_data),
        )
        RECIPES |= _recipe(
            f"{_model}-spn.{_data}",
            f"Stage 2 of {_model} on {_title}: generated triplets, against the bank",
            replace(_STAGE_TWO[_model], dataset=_data, model=f"{_model}.{_data}"),
        )
