"""Both stages of a head in one run, on several sources of pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from indexing.digests import digest_of
from indexing.gallery import Gallery
from indexing.search import unit_vectors
from training.heads.free_wording import free_wording
from training.heads.settings import HeadSettings
from training.heads.standardised import Standardised
from training.spn.features import encode_all
from training.spn.losses import in_batch_loss
from training.spn.tasks import Triplets
from training.task import Batch, Task
from training.triplets.generation import Generated
from zoo.methods.combiner.model import CombinerModel

_ANCHORED = 4  # one reference in this many is also asked something in free wording


@dataclass(frozen=True, eq=False)
class Source:
    """Pictures of one sort, each once, and triplets over their rows."""

    pictures: Gallery
    share: float  # of a batch
    annotated: Sequence[Generated] = ()
    generated: Sequence[Generated] = ()  # these join after the first stage


class HeadTask(Task):
    """A query's bank is its own source's pictures: an emoji teaches nothing as the negative of a shoe."""

    def __init__(
        self,
        model: CombinerModel,
        sources: Sequence[Source],
        settings: HeadSettings,
        validate: Callable[[], dict[str, float]] = dict,
        finish: Callable[[], object] = dict,
    ) -> None:
        super().__init__(model)
        self.settings, self._validate, self._finish = settings, validate, finish
        features = [encode_all(source.pictures, model.gallery_encoder) for source in sources]
        self.features = self._tensor(np.concatenate(features)).float()
        self.starts = np.cumsum([0, *map(len, features)]).tolist()
        # Centring changes no softmax, and keeps the scores exact enough in half precision.
        self.banks = [bank - bank.mean(dim=0) for bank in (unit_vectors(f, model.compute.device) for f in features)]
        self.triplets = _joined(sources, self.starts)
        self.chances = [_chances(sources, weight) for weight in (0, settings.generated_weight)]
        self.free_wording = free_wording() if settings.anchor else []
        model.prepare_texts([*{text for texts in self.triplets.wordings for text in texts}, *self.free_wording])
        self._standardise()

    def __len__(self) -> int:
        return self.settings.epoch_steps * self.settings.batch_size

    def examples_digest(self) -> str:
        return digest_of(self.triplets.references.tolist(), self.triplets.targets.tolist(), self.triplets.wordings)

    def forward(self, batch: Batch) -> torch.Tensor:
        second_stage = batch.epoch >= self.settings.first_stage
        rows, texts = self._draw((batch.rows + batch.draws) / len(self), second_stage)
        references, targets = self.triplets.references[rows], self.triplets.targets[rows]
        queries = self.model.compose(self.features[references], texts).float()
        if second_stage and self.settings.bank:
            loss = self._bank_loss(queries, references, targets)
        else:
            loss = in_batch_loss(queries, normalize(self.features[targets], dim=-1), self.settings.tau, batch.offset)
        if self.free_wording:
            loss = loss + self.settings.anchor * self._drift(references[::_ANCHORED], batch.draws[::_ANCHORED])
        return loss

    def rate_factors(self) -> dict[str, float]:
        return {"model.combiner.output_layer": self.settings.output_rate}

    def validate(self) -> dict[str, float]:
        return self._validate()

    def finish(self, scores: dict[str, float]) -> None:
        combiner = self.model.combiner
        combiner.image_projection_layer = combiner.image_projection_layer.folded()
        combiner.text_projection_layer = combiner.text_projection_layer.folded()
        if self.settings.half:  # so that recorded scores are those of the stored weights
            combiner.half().float()
        self._finish()

    def _draw(self, places: np.ndarray, with_generated: bool) -> tuple[np.ndarray, list[str]]:
        """A number in [0, 1) picks a triplet by its chance, and its later digits pick the wording."""
        rows = np.searchsorted(self.chances[with_generated], places, side="right")
        return rows, self.triplets.texts(rows, places * 2**32 % 1)

    def _bank_loss(self, queries: torch.Tensor, references: np.ndarray, targets: np.ndarray) -> torch.Tensor:
        """Unlike the paper's, it leaves the reference out, as a search does."""
        total = queries.new_zeros(())
        for bank, start in zip(self.banks, self.starts, strict=False):
            own = np.flatnonzero((start <= targets) & (targets < start + len(bank)))
            logits = (queries[own] / self.settings.tau @ bank.T).float()
            logits[np.arange(len(own)), references[own] - start] = -torch.inf
            total = total + cross_entropy(logits, self._tensor(targets[own] - start), reduction="sum")
        return total / len(queries)

    def _drift(self, references: np.ndarray, draws: np.ndarray) -> torch.Tensor:
        """One less the cosine to the plain sum."""
        model, images = self.model, self.features[references]
        texts = [self.free_wording[int(draw * len(self.free_wording))] for draw in draws.tolist()]
        plain = model.from_images(images) + model.record.config.get("text_weight", 1.0) * model.from_texts(texts)
        return 1 - (model.compose(images, texts).float() * normalize(plain, dim=-1)).sum(dim=-1).mean()

    @torch.no_grad()
    def _standardise(self) -> None:
        combiner = self.model.combiner
        rows, texts = self._draw(np.random.default_rng(0).random(4096), with_generated=True)
        images = combiner.scaled(self.features[self.triplets.references[rows]])
        words, trained = combiner.scaled(self.model.backbone.encode_texts(texts)), combiner.output_layer.weight.any()
        noise = self.settings.noise
        combiner.image_projection_layer = Standardised(combiner.image_projection_layer, images, noise, bool(trained))
        combiner.text_projection_layer = Standardised(combiner.text_projection_layer, words, 0, bool(trained))

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.model.compute.device)


def _joined(sources: Sequence[Source], starts: Sequence[int]) -> Triplets:
    found = [
        (start + triplet.reference, start + triplet.target, triplet.wordings)
        for source, start in zip(sources, starts, strict=False)
        for triplet in (*source.annotated, *source.generated)
    ]
    references, targets, wordings = zip(*found, strict=True)
    return Triplets(np.array(references), np.array(targets), wordings)


def _chances(sources: Sequence[Source], generated_weight: float) -> np.ndarray:
    """Cumulative. A source with no annotated triplets uses its generated ones throughout."""
    weights = []
    for source in sources:
        counts = len(source.annotated), len(source.generated)
        used = np.repeat([1.0, generated_weight if source.annotated else 1.0], counts)
        weights.append(source.share * used / used.sum())
    cumulative = np.cumsum(np.concatenate(weights))
    return cumulative / cumulative[-1]
