"""Recipes for the room models: the bundled ones, and the papers' own on the authors' patch features."""

from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from training.recipe import Recipe, Settings

MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"


@dataclass(frozen=True, kw_only=True)
class RoomSettings(Settings):
    """`data` holds the descriptions, directly or a folder down. `batch_size` counts rooms."""

    sources: tuple[str, ...] = ("scanrefer", "nr3d", "phrases")
    rooms: Path | None = None  # labelled rooms, or an .npy of token features; by default objects.jsonl under `data`
    generated_rooms: int = 0  # with template descriptions; never the built-in gallery's
    hold_out: bool = False  # leave out the development rooms, to measure on them with `rzoo eval --split dev`


@dataclass(frozen=True, kw_only=True)
class RelationsSettings(RoomSettings):
    width: int = 16
    texts_per_room: int = 8  # in a batch
    corrupted: float = 0.4  # the share of descriptions that are corrupted
    english: str | None = MINILM  # a model whose vocab.txt lists real words, which the speller leaves alone


@dataclass(frozen=True, kw_only=True)
class DualSettings(RoomSettings):
    backbone: str = BERT
    pooling: Literal["dual-attention", "gpo"] = "dual-attention"
    width: int = 1024
    by_sentence: bool = False
    loss: Literal["robust", "hinge", "iat"] = "robust"
    temperature: float = 0.15
    visits: int = 10  # to each room in an epoch
    longest: int | None = None  # train on this many of each room's descriptions
    object_dropout: float = 0.0
    sharpness: float = 0.0  # above 0, dual attention starts near max pooling, so one rare object is not averaged away
    init: str | None = None  # a checkpoint to go on from; without one, `base_epochs` of the base loss come first
    base_epochs: int = 0
    base_overrides: dict[str, Any] | None = None  # other settings of that first stage
    discriminability: float = 0.4  # IAT's two weights
    diversity: float = 2.0
    tuning_texts: Path | None = (
        None  # IAT's texts as JSON Lines; else a language model writes them, or they are spliced
    )
    language_model: str | None = None
    prompts: Path | None = None
    irr: dict[str, Any] | None = None  # settings of the dialogue, kept in the record


def _run(function: str) -> Any:
    return lambda settings: resolve_name(f"training.rooms.{function}")(settings)


_dual = _run("dual_encoders:train_dual_encoder")
_PAPER = DualSettings(
    sources=("scanrefer",), longest=10, batch_size=5, lr=3e-4, clip_norm=2, schedule="step", epochs=15
)
_BUNDLED = DualSettings(
    backbone=MINILM,
    width=192,
    by_sentence=True,
    generated_rooms=480,
    object_dropout=0.1,
    batch_size=48,
    sharpness=4,
    temperature=0.08,
    lr=5e-3,
    weight_decay=0.1,
    clip_norm=2,
    schedule="one-cycle",
    base_epochs=5,
    epochs=4,
    half=True,
)

RECIPES = {
    "relations.objects": Recipe(
        "The relation matcher, on labelled rooms and their descriptions",
        RelationsSettings(
            name="relations.objects",
            sources=("scanrefer", "nr3d", "sr3d", "phrases", "sqa3d", "3dllm"),
            generated_rooms=480,
            batch_size=32,
            epochs=4,
            lr=1e-2,
            weight_decay=0.05,
            clip_norm=2,
            schedule="one-cycle",
            precision="no",
            half=True,
        ),
        _run("relations:train_relations"),
    ),
    "roma.objects": Recipe("RoMa over object tokens", replace(_BUNDLED, name="roma.objects"), _dual),
    "ideal.objects": Recipe(
        "The same first stage, then IAT for as many steps", replace(_BUNDLED, name="ideal.objects", loss="iat"), _dual
    ),
    "roma": Recipe("RoMa as published; --rooms names the patch features", _PAPER, _dual),
    "vse": Recipe(
        "VSE∞ with its image-text schedule; --rooms names the patch features",
        replace(
            _PAPER, pooling="gpo", loss="hinge", batch_size=128, lr=5e-4, weight_decay=1e-4, epochs=25, decay_epoch=15
        ),
        _dual,
    ),
    "ideal": Recipe(
        "IDeal as published: RoMa (or --init), then IAT",
        replace(
            _PAPER,
            loss="iat",
            epochs=12,
            decay_epoch=5,
            visits=50,
            base_epochs=15,
            base_overrides={"decay_epoch": 10, "visits": 10},
            irr={"threshold": 2.0, "join_probes": False},
        ),
        _dual,
    ),
}
