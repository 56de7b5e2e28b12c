"""Pic2Word's and KEDs' recipes: the papers' on ViT-L/14, and the small ones that made the bundled pair."""

from dataclasses import asdict, replace
from typing import Any

from training.keds.settings import AblationSettings, KedsSettings, PseudoWordSettings
from training.recipe import Recipe
from zoo.records import DEFAULT_BACKBONE

_SMALL: dict[str, Any] = {
    "backbone": DEFAULT_BACKBONE,
    "warm_steps": 600,
    "batch_size": 6,
    "lr": 3e-4,
    "warmup_steps": 5,
    "weight_decay": 0.01,
    "clip_norm": 1.0,
    "extra_negatives": 1024,
    "edit": True,
    "half": True,
    "seed": 0,
}
_IMAGE_STEPS, _TEXT_STEPS = 100, 240
SMALL_PIC2WORD = PseudoWordSettings(**_SMALL, max_steps=_IMAGE_STEPS + _TEXT_STEPS)
SMALL_KEDS = KedsSettings(
    **_SMALL,
    max_steps=_IMAGE_STEPS,
    text_steps=_TEXT_STEPS,
    text_loss="ranking",
    knowledge="openmoji",
    baseline="pic2word.siglip2",
    heads=16,
    head_width=4,
    neighbour_scale=12.0,  # the length of SigLIP 2's raw image features
    output_rate=20.0,
)
ABLATIONS = replace(AblationSettings(**asdict(SMALL_KEDS)), stream="image", max_steps=30)


def _run_ablations(settings: AblationSettings) -> object:
    from training.keds.ablations import run_ablations

    return run_ablations(settings)


def _run(settings: PseudoWordSettings) -> object:
    from training.keds.runs import run

    return run(settings)


def _keds_recipes(suffix: str, size: str, settings: KedsSettings) -> dict[str, Recipe]:
    return {
        f"keds{suffix}": Recipe(f"KEDs, both streams, {size}", settings, _run),
        f"keds-image{suffix}": Recipe(f"KEDs' image stream, {size}", replace(settings, stream="image"), _run),
        f"keds-text{suffix}": Recipe(f"KEDs' text stream, {size}", replace(settings, stream="text"), _run),
    }


RECIPES = {
    "pic2word": Recipe("Pic2Word, as in the paper (ViT-L/14)", PseudoWordSettings(), _run),
    **_keds_recipes("", "as in the paper (ViT-L/14)", KedsSettings()),
    "pic2word-cpu": Recipe("Pic2Word, small enough for a CPU (SigLIP 2)", SMALL_PIC2WORD, _run),
    **_keds_recipes("-cpu", "small enough for a CPU (SigLIP 2)", SMALL_KEDS),
    "keds-ablations": Recipe("KEDs' ablations and controls, scored and plotted", ABLATIONS, _run_ablations),
}
