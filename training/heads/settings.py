"""What a user can set when training a head, beside the loop's own settings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from training.recipe import Settings
from training.triplets.options import SUM

_Share = Annotated[float, Field(ge=0, lt=0.5)]


@dataclass(frozen=True, kw_only=True)
class HeadSettings(Settings):
    model: str = SUM  # lends its backbone and text weight, or goes on learning if it is a Combiner
    config: dict[str, Any] = field(default_factory=dict)  # the sizes of a new Combiner
    epoch_steps: PositiveInt = 100  # examples are drawn by weight, so an epoch is no pass over them
    first_stage: NonNegativeInt = 0  # epochs on annotated triplets with in-batch negatives
    bank: bool = True  # after those: every training picture is a negative
    tau: PositiveFloat = 0.025
    noise: NonNegativeFloat = 0.7  # added to what the network reads of a reference, in standard deviations
    output_rate: PositiveFloat = 0.25  # the last layer's share of the learning rate
    anchor: NonNegativeFloat = 5.0  # the pull towards the plain sum, for wording that no triplet covers
    generated_weight: PositiveFloat = 0.4  # a generated triplet's chance to be drawn, beside an annotated one's
    per_reference: PositiveInt = 6  # generated targets for each picture and trait


@dataclass(frozen=True, kw_only=True)
class BundledSettings(HeadSettings):
    """`data` is laid out as FashionIQ, and has a catalogue of its pictures."""

    positives: bool = True  # after the first stage: add generated triplets
    catalogue: str = "styles.csv"
    traits: tuple[str, ...] = ("gender", "articleType", "baseColour")
    flickr: Path | None = None  # Flickr8k's folder; by default `flickr8k` beside `data`
    flickr_photos: PositiveInt = 1000
    flickr_share: _Share = 0.05  # of each batch
    openmoji_share: _Share = 0.15
    held_out: tuple[str, ...] = ()  # brands to tune on: they are scored after each epoch, and `val` never is


@dataclass(frozen=True, kw_only=True)
class SumSettings(Settings):
    model: str = SUM
    text_weights: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (1, 1.5, 2, 3, 4, 5, 6)


@dataclass(frozen=True, kw_only=True)
class AdaptSettings(HeadSettings):
    """Those that say where captions come from are as in `rzoo triplets`."""

    gallery: str | None = None
    captions: str | None = None
    columns: tuple[str, ...] = ()
    captioner: str | None = None
