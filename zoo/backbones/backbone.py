"""A model's backbone: a shared pretrained network, of which the model may own and train one tower or both."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from zoo.backbones.dual_encoder import DualEncoder, Tokenizer
from zoo.backbones.pretrained import pretrained
from zoo.backbones.source import find_source
from zoo.compute import Compute
from zoo.image_encoder import ImageEncoder
from zoo.records import DEFAULT_BACKBONE, ModelRecord
from zoo.runtime import Call, weights_fingerprint

TOWERS = ("image", "text")
_LENGTH_STEP = 8  # tokens between the lengths that a batch is split by
_TEXT_BATCH = 256


class Backbone(nn.Module):
    """`tuned` names the towers whose weights belong to the model's checkpoint.

    A backbone given as the arguments of `open_clip.CLIP` has no pretrained weights, so both of its towers do.
    """

    def __init__(
        self,
        name: str | Mapping[str, Any] = DEFAULT_BACKBONE,
        compute: Compute = Compute(),  # noqa: B008 (frozen)
        tuned: Collection[str] = (),
        target_pad: float | None = None,
    ) -> None:
        super().__init__()
        self.compute, self.target_pad = compute, target_pad
        self.tuned = frozenset(tuned if isinstance(name, str) else TOWERS)
        self._shared = pretrained(name, compute) if isinstance(name, str) else None
        self._source = self._shared.source if self._shared else find_source(name)
        self.own = self._source.network().to(compute.device) if self.tuned else None
        for tower in TOWERS if self.own else ():
            for tensor in self.network.tower(tower).values():
                if isinstance(tensor, nn.Parameter):
                    tensor.requires_grad_(tower in self.tuned and tensor.numel() > 1)  # not the logit scale
        self._own_images: ImageEncoder | None = None
        self._own_texts: dict[str, torch.Tensor] = {}
        self.register_load_state_dict_pre_hook(Backbone._forget_features)

    @staticmethod
    def of(record: ModelRecord, compute: Compute) -> "Backbone":
        """The backbone that a record names, with its `tuned` and `target_pad` settings."""
        config = record.config
        return Backbone(record.backbone or DEFAULT_BACKBONE, compute, config.get("tuned", ()), config.get("target_pad"))

    @property
    def network(self) -> DualEncoder:
        """The PyTorch network, for whatever needs gradients or inner states. Loaded on first use."""
        return self.own or self._frozen.network

    @property
    def _frozen(self) -> Any:
        assert self._shared, "a backbone without pretrained weights owns both towers"
        return self._shared

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self._shared.tokenizer if self._shared else self._source.tokenizer()

    @property
    def width(self) -> int:
        return self.own.width if self.own else self._frozen.facts.width

    @property
    def token_width(self) -> int:
        return self.own.token_table.embedding_dim if self.own else self._frozen.facts.token_width

    @property
    def logit_scale(self) -> float:
        return float(self.own.model.logit_scale.detach().exp()) if self.own else self._frozen.facts.logit_scale

    @property
    def images(self) -> ImageEncoder:
        """The frozen image encoder, for the weights as they stood at the last load or `train`/`eval` call."""
        if "image" not in self.tuned:
            return self._frozen.images(self.target_pad)
        if self._own_images is None:
            network = self.network
            weights = weights_fingerprint(network.tower("image").values(), network.variant)
            preprocess = replace(network.preprocess, target_pad=self.target_pad)
            self._own_images = ImageEncoder(lambda: Call(network, "image_features"), weights, preprocess, self.compute)
        return self._own_images

    def train(self, mode: bool = True) -> Self:
        """The towers stay in eval mode, which freezes BatchNorm, as in every recipe that tunes a CLIP."""
        self._own_images = None
        super().train(False)
        return self

    def borrowed_keys(self) -> list[str]:
        """Keys of the state dict that come from the pretrained weights, and so stay out of a checkpoint."""
        towers = [tower for tower in TOWERS if self.own and tower not in self.tuned]
        return [f"own.model.{key}" for tower in towers for key in self.network.tower(tower)]

    def encode_texts(self, texts: Sequence[str]) -> torch.Tensor:
        """Raw features. They carry gradients if the text tower is tuned, and are cached if it is not."""
        if "text" not in self.tuned:
            return self._tensor(self._frozen.text_features(texts))
        if self._own_texts and all(text in self._own_texts for text in texts) and not self._text_learns:
            return torch.stack([self._own_texts[text] for text in texts])
        return self._run_text_tower(texts)

    def prepare_texts(self, texts: Sequence[str]) -> None:
        """Keep a data set's text features on disk and in memory, so that `encode_texts` only looks them up."""
        if "text" not in self.tuned:
            self._frozen.prepare_texts(texts)
        elif self._text_learns:
            self._own_texts.clear()
        else:
            new = sorted(set(texts) - self._own_texts.keys())
            for batch in (new[start : start + _TEXT_BATCH] for start in range(0, len(new), _TEXT_BATCH)):
                self._own_texts.update(zip(batch, self._run_text_tower(batch), strict=True))

    def embed(self, ids: np.ndarray) -> torch.Tensor:
        """Token embeddings without positions, into which pseudo-words can be written."""
        if "text" not in self.tuned:
            return self._tensor(self._frozen.embed(ids))
        return nn.functional.embedding(self._tensor(ids), self.network.token_table.weight)

    def encode_embeddings(self, embeddings: torch.Tensor, ends: np.ndarray) -> torch.Tensor:
        """Raw features from token embeddings, through the fast runtime unless gradients are wanted."""
        if "text" in self.tuned or embeddings.requires_grad:
            return self.network.text_features(embeddings, self._tensor(ends))
        return self._tensor(self._frozen.text_runtime(embeddings.float().cpu().numpy(), ends))

    @property
    def _text_learns(self) -> bool:
        return any(tensor.requires_grad for tensor in self.network.tower("text").values())

    def _run_text_tower(self, texts: Sequence[str]) -> torch.Tensor:
        """Each distinct text once. Where padding is never seen, texts of like length run together, cut."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        ids, ends = self.tokenizer(list(rows))
        lengths = ends + 1 if self.tokenizer.causal else np.full_like(ends, ids.shape[1])
        embeddings, bands = self.embed(ids), (lengths - 1) // _LENGTH_STEP
        groups = [np.flatnonzero(bands == band) for band in np.unique(bands)]
        parts = [self.encode_embeddings(embeddings[group, : lengths[group].max()], ends[group]) for group in groups]
        places = np.argsort(np.concatenate(groups))
        return torch.cat(parts).index_select(0, self._tensor(places[[rows[text] for text in texts]]))

    def _forget_features(self, loaded: Mapping[str, torch.Tensor], prefix: str, *_: object) -> None:
        """A resumed run loads only what learns, and keeps the features of a frozen text tower."""
        self._own_images = None
        if self.own and any(f"{prefix}own.model.{key}" in loaded for key in self.own.tower("text")):
            self._own_texts = {}

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.compute.device)
