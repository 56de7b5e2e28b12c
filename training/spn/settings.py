"""What a user can set in each of SPN's stages and studies, beside the loop's own settings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from training.recipe import Settings

_NegativeType = Annotated[int, Field(ge=1, le=15)]


@dataclass(frozen=True, kw_only=True)
class TripletSettings(Settings):
    dataset: str = "fashioniq"  # the layout of a `data` folder, as `rzoo eval` names it
    images: Path | None = None  # the folder of a table's pictures, if they are not beside it
    split: str = "train"
    validation: str | None = "val"  # the split that picks the epoch; without one the last is kept
    model: str | None = None  # the checkpoint to start from
    architecture: str | None = None  # if it is not the model's own, the model lends it its backbone
    config: dict[str, Any] = field(default_factory=dict)  # the sizes of a new network, such as a Combiner's widths
    human: bool = True  # train on the data set's own triplets
    generated: str | None = None  # a file from `rzoo triplets`, or the tag of one among the data set's captions
    tau: PositiveFloat = 0.01
    learn_tau: bool = False
    dropout: bool = True
    eps: NonNegativeFloat = 1e-7

    @property
    def layout(self) -> str:
        """A single file can only be a table of triplets."""
        return "csv" if self.data and self.data.expanduser().is_file() else self.dataset


@dataclass(frozen=True, kw_only=True)
class StageOne(TripletSettings):
    architecture: str = "clip4cir"
    backbone: str | None = None  # the pretrained network to start from when there is no `model`
    tuned: tuple[Literal["image", "text"], ...] = ("image", "text")  # the towers that learn
    target_pad: Annotated[float, Field(ge=1)] | None = 1.25  # when starting from a backbone
    negative_type: _NegativeType = 4
    image_chunk: PositiveInt = 32  # images whose activations are in memory at once


@dataclass(frozen=True, kw_only=True)
class StageTwo(TripletSettings):
    negatives: PositiveInt | None = None  # sampled for each query, in place of the whole bank
    extra_negatives: str | None = None  # a gallery of unlabelled images to add to the bank
    tune_text: bool = True
    lora_rank: PositiveInt | None = None
    dropout: bool = False


@dataclass(frozen=True, kw_only=True)
class Study(TripletSettings):
    repeats: PositiveInt = 1  # of each arm, with consecutive seeds
    test: str = "val"  # the split that is reported


@dataclass(frozen=True, kw_only=True)
class NegativeStudy(Study, StageOne):
    types: tuple[_NegativeType, ...] = tuple(range(1, 16))


@dataclass(frozen=True, kw_only=True)
class TextStudy(Study, StageTwo):
    """The settings beyond a stage's are those of `rzoo triplets`."""

    language_model: str = "meta-llama/Llama-2-7b-chat-hf"
    captioner: str | None = None
    captions: str | None = None
    columns: tuple[str, ...] = ()
    words: PositiveInt = 4
    template: Annotated[NonNegativeInt, Field(le=2)] = 2
    window: str = "0.4:0.8"
    references: Literal["all", "annotated"] = "annotated"
    keep: PositiveInt | None = None
