"""Trains RoMa and VSE∞, and tunes either with IAT."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from indexing.errors import InputError
from training.loop import train
from training.rooms import losses
from training.rooms.corpus import Corpus, corpus_for, describe_data, text_odds
from training.rooms.recipes import DualSettings
from training.rooms.tuning_texts import MOST_SPLICED, tuning_texts
from training.task import Batch, Task, gather
from zoo.compute import Compute
from zoo.datasets.rooms import longest, place_of
from zoo.methods.ideal import IDEAL
from zoo.methods.roma import ROMA, VSE
from zoo.methods.roma.model import RomaModel
from zoo.methods.roma.text import text_encoder
from zoo.model import build_model, load_model
from zoo.records import ModelRecord
from zoo.rooms.dialogue import join_sentences
from zoo.rooms.objects import OBJECT_FEATURES
from zoo.rooms.token_rooms import TokenRoom


def train_dual_encoder(settings: DualSettings) -> Path:
    start = settings.init
    if not start and settings.base_epochs and settings.out:
        loss = "hinge" if settings.pooling == "gpo" else "robust"
        first = {"out": settings.out / "base", "name": "", "epochs": settings.base_epochs, "loss": loss, "half": False}
        changes: dict[str, Any] = first | (settings.base_overrides or {})
        base = replace(settings, **changes)
        start = str(train(lambda compute: DualEncoderTask(base, compute, None), base))
    return train(lambda compute: DualEncoderTask(settings, compute, start), settings)


class DualEncoderTask(Task):
    """An example is a room, with one of its texts drawn at random. For IAT, by default, several are spliced."""

    def __init__(self, settings: DualSettings, compute: Compute, start: str | None) -> None:
        corpus = corpus_for(settings)
        super().__init__(_model(settings, corpus, compute, start))
        described = corpus.texts
        self.settings, self.rooms = settings, [corpus.rooms[room] for room in described]
        if len(self.rooms) < settings.batch_size:
            raise InputError(f"a batch holds distinct rooms, and there are {len(self.rooms)}: lower --batch-size")
        if settings.longest:
            described = {room: longest(rows, settings.longest) for room, rows in described.items()}
        tuning = settings.loss == "iat"
        given = tuning_texts(described, settings) if tuning else None
        self.most_spliced = MOST_SPLICED if tuning and given is None else 1
        self.texts = [(given or described)[room] for room in described]
        self.odds = [text_odds(rows) for rows in self.texts]
        self.places = np.unique([place_of(room) for room in described], return_inverse=True)[1]
        self.model.text.prepare(p for rows in self.texts for row in rows for p in self.model.passages(row.text))

    def __len__(self) -> int:
        return len(self.rooms) * self.settings.visits

    def order(self, random: np.random.Generator, batch_size: int) -> np.ndarray:
        batches = -(-len(self) // batch_size)
        rows = [random.choice(len(self.rooms), batch_size, replace=False) for _ in range(batches)]
        return np.concatenate(rows)[: len(self)]

    def forward(self, batch: Batch) -> torch.Tensor:
        settings = self.settings
        drawn = [(row, np.random.default_rng([batch.seed, row])) for row in batch.rows.tolist()]
        rooms = gather(self.model.embed_rooms([self._tokens(*each) for each in drawn]))
        texts = gather(self.model.embed_texts([self._text(*each) for each in drawn]))
        places = gather(torch.tensor(self.places[batch.rows], device=rooms.device))
        negatives = places[:, None] != places
        if settings.loss == "robust":
            return losses.robust_negative_loss(rooms, texts, negatives, settings.temperature)
        if settings.loss == "hinge":
            return losses.hinge_loss(rooms, texts, negatives, hardest=batch.epoch > 0)
        pull = losses.discriminability_loss(rooms, texts, negatives, settings.temperature)
        push = losses.diversity_loss(texts, negatives, settings.temperature)
        return settings.discriminability * pull + settings.diversity * push

    def _text(self, row: int, rng: np.random.Generator) -> str:
        texts = self.texts[row]
        count = min(int(rng.integers(self.most_spliced)) + 1, len(texts))
        return join_sentences(texts[i].text for i in rng.choice(len(texts), count, replace=False, p=self.odds[row]))

    def _tokens(self, row: int, rng: np.random.Generator) -> np.ndarray:
        if not self.settings.object_dropout:
            return self.model.room_tokens(self.rooms[row])
        tokens = self.model.room_tokens(self.rooms[row], jitter=rng)
        kept = rng.random(len(tokens)) >= self.settings.object_dropout
        return tokens[kept] if kept.any() else tokens


def _model(settings: DualSettings, corpus: Corpus, compute: Compute, start: str | None) -> RomaModel:
    earlier = load_model(start, compute.device) if start else None
    if earlier is not None and not isinstance(earlier, RomaModel):
        raise InputError(f"--init must be a RoMa or VSE∞ checkpoint, and {start} is {earlier.record.architecture}")
    backbone = str(earlier.record.backbone) if earlier else settings.backbone
    room, text_width = next(iter(corpus.rooms.values())), text_encoder(backbone, compute).width
    given = isinstance(room, TokenRoom)
    config = dict(earlier.record.config) if earlier else {
        "pooling": settings.pooling,
        "tokens": "features" if given else "objects",
        "token_width": room.tokens().shape[1] if isinstance(room, TokenRoom) else text_width + OBJECT_FEATURES,
        "text_width": text_width,
        "width": settings.width,
        "by_sentence": settings.by_sentence,
    }  # fmt: skip
    base, title, paper = ("vse", "VSE∞", VSE) if config["pooling"] == "gpo" else ("roma", "RoMa", ROMA)
    summary = f"{title} over {'precomputed features' if given else 'labelled objects'}"
    tuned = settings.loss == "iat"
    record = ModelRecord(
        name=settings.name,
        architecture="ideal" if tuned else base,
        summary=f"{summary}, tuned with IAT, that asks questions." if tuned else f"{summary}. It asks no questions.",
        backbone=backbone,
        config=config | ({"irr": settings.irr} if settings.irr else {}),
        baseline="roma.objects" if tuned and not given else None,
        papers=(IDEAL, paper) if tuned else (paper,),
        **describe_data(corpus),
    )
    model = build_model(record, compute)
    assert isinstance(model, RomaModel)
    if earlier:
        model.load_own_state(earlier.own_state(), start)
    elif not given:  # a label and the same word in a text start out alike, which carries over to unseen labels
        model.room_linear.weight.data[:, :text_width] = model.text_linear.weight.data
        model.get_parameter("room_mlp.0.weight").data[:, text_width:] *= (
            5  # or the label's many columns drown colour and size
        )
    if settings.sharpness and not earlier and base == "roma":
        for pool in (model.room_pool, model.text_pool):
            pool.get_parameter("feature.weight").data += settings.sharpness * torch.eye(
                settings.width, device=compute.device
            )
    return model
