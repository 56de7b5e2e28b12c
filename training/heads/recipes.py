"""The recipes of the bundled heads, named after the zoo entries that they make, and of `rzoo adapt`."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from training.heads.settings import AdaptSettings, BundledSettings, SumSettings
from training.recipe import Recipe, Settings

_HEAD: dict[str, Any] = {
    "config": {"projection_width": 256, "hidden_width": 512, "gate_width": 64, "dropout": 0.2},
    "lr": 2e-3,
    "weight_decay": 0.3,
    "schedule": "one-cycle",
    "half": True,
}
_SPN = BundledSettings(**_HEAD, name="combiner-spn.siglip2", epochs=9, first_stage=1, tau=0.02)
_TWIN = replace(_SPN, name="combiner.siglip2", positives=False, bank=False)


def _recipe(summary: str, settings: Settings, run: str) -> Recipe:
    return Recipe(summary, settings, lambda given: resolve_name(f"training.heads.{run}")(given))  # PyTorch loads late


RECIPES = {
    "sum.siglip2": _recipe("The bundled sum's text weight", SumSettings(name="sum.siglip2"), "bundled:tune_sum"),
    _TWIN.name: _recipe("The bundled Combiner: in-batch negatives", _TWIN, "bundled:train_head"),
    _SPN.name: _recipe("The same with generated positives, against the bank", _SPN, "bundled:train_head"),
    "adapt": _recipe("A Combiner for a folder of unlabelled pictures", AdaptSettings(**_HEAD, epochs=3), "adapt:adapt"),
}
