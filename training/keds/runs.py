"""Whole runs: an optional warm start, Pic2Word or each stream through the shared loop, then tuning."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from accelerate import PartialState

from indexing.errors import InputError
from indexing.progress import notice
from training.keds.corpus import Corpus
from training.keds.settings import KedsSettings, PseudoWordSettings
from training.keds.small_tasks import RankingTask, WarmStartTask
from training.keds.subjects import parse_captions, parser
from training.keds.tasks import AlignmentTask, Captions, ContrastiveTask, PseudoWordTask
from training.keds.tuning import Reading
from training.loop import train
from training.task import Task
from zoo.backbones.backbone import Backbone
from zoo.checkpoint import CARD, CONFIG, WEIGHTS, read_record, save_model
from zoo.compute import Compute
from zoo.datasets import open_dataset
from zoo.methods import keds, pic2word
from zoo.methods.keds.building import build_knowledge
from zoo.methods.keds.knowledge import FOLDER, MANIFEST, KnowledgeBase
from zoo.methods.keds.model import PROJECTION_SETTINGS, STREAMS, Keds
from zoo.methods.keds.neighbours import Neighbours
from zoo.methods.pic2word.model import PseudoWordModel
from zoo.model import build_model, load_model
from zoo.records import ModelRecord

UNTUNED_EDIT = {"weight": 4.0, "origin": 0.85}
_WARM_BATCH = 128


def run(settings: PseudoWordSettings) -> Path:
    """Each stage is a checkpoint in a subfolder of the run, so a second call goes on from the last finished one."""
    if not settings.data or settings.out is None:
        raise InputError("give --data, the image-caption pairs: a folder, a table or WebDataset shards")
    out = settings.out
    begun = any((out / stage).is_dir() for stage in ("mapper", "image-stream", "text-stream"))
    if not begun and (taken := [name for name in (CONFIG, CARD, WEIGHTS, FOLDER) if (out / name).exists()]):
        raise InputError(f"{out} holds a {taken[0]} that the run would replace: choose another --out")
    return _Run(settings, out).finish()


def knowledge_of(settings: KedsSettings) -> KnowledgeBase:
    given = Path(settings.knowledge or "").expanduser()
    if settings.knowledge and any((folder / MANIFEST).exists() for folder in (given, given / FOLDER)):
        return KnowledgeBase.load(given)
    sources = [settings.knowledge] if settings.knowledge else settings.data
    return build_knowledge(sources, settings.backbone, Compute.choose(settings.device), seed=settings.seed)


class _Run:
    def __init__(self, settings: PseudoWordSettings, out: Path) -> None:
        self.settings, self.out = settings, out
        self.keds = settings if isinstance(settings, KedsSettings) else None
        self.streams = ("image",) if not self.keds else STREAMS if self.keds.stream == "both" else (self.keds.stream,)
        self.tuning = open_dataset("fashioniq", settings.tune) if settings.tune else None
        self._corpus: Corpus | None = None
        if self.keds and "text" in self.streams:  # so that no fault shows only after the image stream's hours
            parser()
            if self.keds.text_loss == "cosine" and self.keds.knowledge and not self.knowledge.captions:
                raise InputError("the knowledge base has no captions, which the text stream needs")

    def finish(self) -> Path:
        settings = self.settings
        if settings.warm_steps:
            steps = {"max_steps": settings.warm_steps, "epochs": settings.warm_steps, "batch_size": _WARM_BATCH}
            self._stage(
                "warm-start", self._warm_task, lr=settings.warm_lr, warmup_steps=0, schedule="one-cycle", **steps
            )
        stages = [self._stream(stream) for stream in self.streams]
        if PartialState().is_main_process:
            self._join(stages)
        return self.out

    def _stage(self, name: str, build_task: Callable[[Compute], Task], **changes: Any) -> Path:
        """What a stage does not depend on is left out of its settings, so streams can be trained by separate calls."""
        changes |= {"stream": "both", "baseline": None} if self.keds else {}
        return train(
            build_task,
            replace(self.settings, out=self.out / name, name="", half=False, tune=None, edit=False, **changes),
        )

    def _warm_task(self, compute: Compute) -> Task:
        model = self._model(("image",), compute)
        return WarmStartTask(model, self._pairs(model.backbone))

    def _stream(self, stream: str) -> Path:
        start, changes = self.out / "warm-start" if self.settings.warm_steps else None, {}
        if stream == "text" and self.keds and self.keds.text_steps:
            start = self._stream("image") if self.streams == ("text",) else self.out / "image-stream"
            changes = {"max_steps": self.keds.text_steps}
        name = f"{stream}-stream" if self.keds else "mapper"
        return self._stage(name, partial(self._stream_task, stream, start), **changes)

    def _stream_task(self, stream: str, start: Path | None, compute: Compute) -> Task:
        model = self._model((stream,), compute)
        if start:
            _projections(model)[0].load_state_dict(self._trained(start))
        corpus, negatives = self._pairs(model.backbone), self.settings.extra_negatives
        task = ContrastiveTask(model, corpus, negatives) if stream == "image" else self._text_task(model, corpus)
        task.output_rate = self.keds.output_rate if self.keds else 1.0
        return task

    def _text_task(self, model: PseudoWordModel, corpus: Corpus) -> PseudoWordTask:
        assert self.keds and isinstance(model, Keds)
        own = Captions(parse_captions(corpus.captions), Neighbours(corpus.texts, model.compute.device))
        if self.keds.text_loss == "ranking":
            return RankingTask(model, corpus, own, self.keds)
        others = Captions(parse_captions(self.knowledge.captions), model.lookup.texts)
        return AlignmentTask(model, corpus, own, others, self.keds)

    def _join(self, stages: list[Path]) -> None:
        """The run's own checkpoint: the trained streams, the knowledge base and the tuned settings."""
        model = self._model(self.streams, Compute.choose(self.settings.device)).eval()
        for projection, stage in zip(_projections(model), stages, strict=True):
            projection.load_state_dict(self._trained(stage))
        if self.tuning:
            chosen = Reading.of(model, self.tuning).best_settings()
            notice(f"Chosen on {self.tuning}: {chosen}")
            model.record = replace(model.record, config={**model.record.config, **chosen})
        facts = {stage.name: dict(read_record(stage).training) for stage in stages}
        kept = [found.pop("settings") for found in facts.values()][0]  # noqa: RUF015 (each is popped)
        kept |= {"edit": self.settings.edit, "tune": self.settings.tune and Path(self.settings.tune).name}
        model.record = replace(model.record, training={"settings": kept, **facts})
        if self.keds and not (self.out / FOLDER).exists():
            self.knowledge.save(self.out / FOLDER)
        save_model(model, self.out, self.settings.half)

    def _model(self, streams: tuple[str, ...], compute: Compute) -> PseudoWordModel:
        settings, architecture = self.settings, "keds" if self.keds else "pic2word"
        sizes = (*PROJECTION_SETTINGS, "neighbours") if self.keds else ("middle",)
        config = {name: getattr(settings, name) for name in sizes} | ({"streams": streams} if self.keds else {})
        record = ModelRecord(
            settings.name or f"{architecture}.{self.out.resolve().name}",
            architecture,
            backbone=settings.backbone,
            config=config | ({"edit": UNTUNED_EDIT} if settings.edit else {}),
            baseline=self.keds.baseline if self.keds else None,
            training_data=", ".join(Path(source).name for source in settings.data),
            papers=(keds.PAPER if self.keds else pic2word.PAPER,),
        )
        model = cast(PseudoWordModel, build_model(record, compute))
        if isinstance(model, Keds):
            model.use(self.knowledge)
        return model

    def _pairs(self, backbone: Backbone) -> Corpus:
        settings = self.settings
        captioned = "text" in self.streams or bool(settings.warm_steps)
        self._corpus = self._corpus or Corpus.read(settings.data, backbone, settings.share, settings.seed, captioned)
        return self._corpus

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        assert self.keds
        return knowledge_of(self.keds)

    @staticmethod
    def _trained(stage: Path) -> dict[str, Any]:
        return _projections(load_model(stage, "cpu"))[0].state_dict()


def _projections(model: Any) -> list[Any]:
    return list(model.streams.values()) if isinstance(model, Keds) else [model.mapper]
