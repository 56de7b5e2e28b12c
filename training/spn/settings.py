"""What a user can set in each of SPN's stages, beside the loop's own settings."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from training.recipe import Settings


@dataclass(frozen=True, kw_only=True)
class TripletSettings(Settings):
    dataset: str = "fashioniq"  # the layout of `data`, as `rzoo eval` names it
    split: str = "train"
    validation: str | None = "val"  # the split that picks the epoch; without one the last is kept
    model: str | None = None  # the checkpoint to start from
    human: bool = True  # train on the data set's own triplets
    generated: str | None = None  # a file from `rzoo triplets`, or the tag of one among the data set's captions
    tau: PositiveFloat = 0.01
    learn_tau: bool = False
    dropout: bool = True
    eps: float = 1e-7


@dataclass(frozen=True, kw_only=True)
class StageOne(TripletSettings):
    architecture: str = "clip4cir"
    backbone: str | None = None  # the pretrained network to start from when there is no `model`
    tuned: tuple[Literal["image", "text"], ...] = ("image", "text")  # the towers that learn
    target_pad: Annotated[float, Field(ge=1)] | None = 1.25  # when starting from a backbone
    negative_type: Annotated[int, Field(ge=1, le=15)] = 4
    image_chunk: PositiveInt = 32  # images whose activations are in memory at once


@dataclass(frozen=True, kw_only=True)
class StageTwo(TripletSettings):
    negatives: PositiveInt | None = None  # sampled for each query, in place of the whole bank
    extra_negatives: str | None = None  # a gallery of unlabelled images to add to the bank
    tune_text: bool = True
    lora_rank: PositiveInt | None = None
    dropout: bool = False
