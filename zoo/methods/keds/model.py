"""KEDs: two projections share one look-up in the knowledge base, and their queries are mixed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch import nn

from indexing.errors import InputError
from zoo.compute import Compute
from zoo.methods.keds.knowledge import KnowledgeBase, Lookup
from zoo.methods.keds.projection import Projection
from zoo.methods.pic2word.model import PseudoWordModel
from zoo.records import ModelRecord
from zoo.registry import locate_weights

STREAMS = ("image", "text")
PROJECTION_SETTINGS = ("middle", "layers", "heads", "head_width", "neighbour_scale")


class Keds(PseudoWordModel):
    word_count = 3
    default_mix = 0.5  # the text stream's share

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        config, widths = record.config, (self.backbone.width, self.backbone.token_width)
        sizes = {name: config[name] for name in PROJECTION_SETTINGS if name in config}
        self.streams = nn.ModuleDict({name: Projection(*widths, **sizes) for name in config.get("streams", STREAMS)})
        self.default_mix, self.neighbours = config.get("mix", self.default_mix), config.get("neighbours", 16)
        self._other_lookups: dict[str, Lookup] = {}

    @cached_property
    def lookup(self) -> Lookup:
        """In the knowledge base that lies in the checkpoint, unless `use` gave another."""
        if not self.record.weights:
            raise InputError(f"{self.record.name} has no knowledge base")
        return self._lookup_in(KnowledgeBase.load(locate_weights(self.record.weights)))

    def use(self, base: KnowledgeBase) -> None:
        self.lookup = self._lookup_in(base)

    def pseudo_words(
        self, references: torch.Tensor, neighbours: int | None = None, knowledge: str | None = None
    ) -> torch.Tensor:
        if knowledge and knowledge not in self._other_lookups:
            self._other_lookups[knowledge] = self._lookup_in(KnowledgeBase.load(locate_weights(knowledge)))
        if neighbours is not None and (not isinstance(neighbours, int) or neighbours < 1):
            raise InputError(f"the number of neighbours must be 1 or more, not {neighbours!r}")
        lookup = self._other_lookups[knowledge] if knowledge else self.lookup
        return self.project(references, *lookup.features(*lookup.find(references, neighbours or self.neighbours)))

    def project(self, references: torch.Tensor, images: torch.Tensor, captions: torch.Tensor) -> torch.Tensor:
        return torch.stack([stream(references, images, captions) for stream in self.streams.values()])

    def shares(self, mix: float | None = None) -> list[float]:
        mix = self.default_mix if mix is None else mix
        if not isinstance(mix, int | float) or not 0 <= mix <= 2:  # the authors go up to 1.25
            raise InputError(f"the mix is the text stream's share, from 0 to 1 (or 2 at most), not {mix!r}")
        return [1.0] if len(self.streams) == 1 else [mix if name == "text" else 1 - mix for name in self.streams]

    def compose(
        self,
        references: torch.Tensor,
        texts: Sequence[str],
        mix: float | None = None,
        neighbours: int | None = None,
        knowledge: str | Path | None = None,
        prompt: str | None = None,
        verbatim: bool = False,
        edit: bool = True,
    ) -> torch.Tensor:
        """`knowledge` is the folder of a knowledge base to use in place of the model's own."""
        shares, prompts = self.shares(mix), self.prompts(texts, prompt, verbatim)
        words = self.pseudo_words(references, neighbours, str(knowledge or ""))
        heard = [stream for stream, share in enumerate(shares) if share]
        return self._compose(references, words[heard], [shares[stream] for stream in heard], prompts, edit)

    def _lookup_in(self, base: KnowledgeBase) -> Lookup:
        base.check_fits(self.backbone)
        return Lookup(base, self.compute)
