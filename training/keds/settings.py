"""The settings of Pic2Word's and KEDs' recipes. The defaults are the papers'."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from training.recipe import Settings
from zoo.methods.pic2word import PAPER_BACKBONE

Share = Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class PseudoWordSettings(Settings):
    data: tuple[str, ...] = ()  # type: ignore[assignment]  # image-caption pairs, from one source or several
    backbone: str = PAPER_BACKBONE
    share: Share = 1.0  # of the pairs to train on
    middle: PositiveInt = 512
    extra_negatives: NonNegativeInt = 0  # cached images beside those of the batch
    warm_steps: NonNegativeInt = 0  # in which the mapper learns the token embeddings of captions
    warm_lr: float = 1e-3
    edit: bool = False  # move the reference's feature by the prompt's change, in place of the prompt's feature itself
    tune: str | None = None  # a benchmark in FashionIQ's layout: its val split chooses the mix and the edit's weights
    epochs: int = 30
    batch_size: int = 1024
    betas: tuple[float, float] = (0.9, 0.98)
    eps: float = 1e-6
    weight_decay: float = 0.1
    decay_biases: bool = False
    schedule: Literal["constant", "cosine", "one-cycle", "step"] = "cosine"
    warmup_steps: int = 10_000


@dataclass(frozen=True, kw_only=True)
class KedsSettings(PseudoWordSettings):
    stream: Literal["both", "image", "text"] = "both"
    knowledge: str | None = None  # a folder from `rzoo knowledge`, or pairs; by default 500,000 of the training pairs
    baseline: str | None = None  # the Pic2Word model to compare it with
    neighbours: PositiveInt = 16
    layers: PositiveInt = 3
    heads: PositiveInt = 8
    head_width: PositiveInt = 64
    neighbour_scale: float = 1.0
    output_rate: PositiveFloat = 1.0  # the learning rate of each stack's last layer, as a multiple of `lr`
    text_steps: PositiveInt | None = None  # if given, the text stream goes on from the image stream for so many steps
    text_loss: Literal["cosine", "ranking"] = "cosine"
    extra_captions: PositiveInt = 2  # similar captions that an image is trained with
    extra_weight: float = 0.5  # of their cosine loss
    extra_pool: PositiveInt = 64  # the ranking loss draws them from this many nearest training captions
    batch_size: int = 512
    seed: int = 999


@dataclass(frozen=True, kw_only=True)
class AblationSettings(KedsSettings):
    benchmark: str | None = None  # the folder whose val split is scored
    dataset: str = "fashioniq"  # its layout, as in `rzoo eval`
    queries: PositiveInt | None = None  # a random sample of them; all by default
    model: str | None = None  # for what changes at test time; by default the run on all the pairs
    encoder: str = "facebook/dinov2-small"
    sizes: tuple[PositiveInt, ...] = (20, 200)  # of the knowledge base
    counts: tuple[PositiveInt, ...] = (1, 64)  # of neighbours
    shares: tuple[Share, ...] = (0.02, 0.2)
