"""The two studies of SPN's supplement. Each is a set of ordinary runs, so it resumes where it stopped."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from indexing.digests import digest_of
from indexing.progress import notice
from training.accelerator import from_main, start_accelerator
from training.spn.data import TrainingData, human_triplets, training_data
from training.spn.losses import Replaced
from training.spn.settings import NegativeStudy, StageOne, StageTwo, Study, TextStudy
from training.spn.stages import stage_one, stage_two
from training.spn.study_report import write_report
from training.spn.validation import headline_scores, labelled_split
from training.triplets.generate import generate
from training.triplets.generation import Generation, Pool
from training.triplets.options import TripletOptions, parse_window
from training.triplets.pool import LAYOUTS, open_pool, pool_of
from zoo.retriever import load_image_model

_SAMPLES = 12
_Arm = Callable[[int, Path], Path]  # trains with a seed into a folder


def negative_types(study: NegativeStudy) -> None:
    """Stage 1 once for each type of in-batch negative."""
    data = cache(lambda: training_data(study))

    def arm(kind: int, seed: int, out: Path) -> Path:
        return stage_one(_stage(StageOne, study, seed=seed, out=out, negative_type=kind), data)

    def label(kind: int) -> str:
        return f"{kind}: " + " + ".join(str(part.name).lower() for part in Replaced(kind))

    _compare(study, {label(kind): partial(arm, kind) for kind in study.types}, "What a negative replaces")


def text_styles(study: TextStudy) -> None:
    """Stage 2 on the same generated pairs, worded by a template, rewritten, or restyled after examples."""
    generations = cache(lambda: _once(study, lambda: _generate_texts(study)))

    @cache
    def data(style: str) -> TrainingData:
        pool = _pool(study)
        return training_data(study, study.extra_negatives, Generation(pool, {}, generations()[style]))

    def arm(style: str, seed: int, out: Path) -> Path:
        # Among the run's settings, so that a run on other texts is not taken for this one.
        texts = digest_of([(one.reference, one.target, one.wordings) for one in generations()[style]])
        settings = _stage(StageTwo, study, seed=seed, out=out, generated=f"{style} {texts[:8]}")
        return stage_two(settings, lambda: data(style))

    labelled_split(study, study.test)  # before hours of generation
    aligned = list(zip(*generations().values(), strict=True))
    shown = aligned[:: max(1, len(aligned) // _SAMPLES)][:_SAMPLES]
    samples = [{style: one.wordings[0] for style, one in zip(generations(), row, strict=True)} for row in shown]
    _compare(study, {style: partial(arm, style) for style in generations()}, "Text of the generated triplets", samples)


def _generate_texts(study: TextStudy) -> dict[str, Any]:
    plain = TripletOptions(
        captions=study.captions,
        columns=study.columns,
        captioner=study.captioner,
        words=study.words,
        window=parse_window(study.window),
        references=study.references,
        keep=study.keep,
        templates=(study.template,),
        seed=study.seed,
        device=study.device,
    )
    pool, reworded = _pool(study), replace(plain, language_model=study.language_model)
    styles = {"template": plain, "rewritten": reworded, "in-context": replace(reworded, rewrite="restyle")}
    return {style: generate(pool, options).triplets for style, options in styles.items()}


def _pool(study: TextStudy) -> Pool:
    if study.layout in LAYOUTS:
        return open_pool(str(study.data), study.layout)
    part = human_triplets(study)
    pool = pool_of(part.gallery)
    return replace(pool, annotated=sorted({pool.rows[item] for item, _, _ in part.triplets if item in pool.rows}))


def _compare(study: Study, arms: Mapping[str, _Arm], title: str, samples: list[dict[str, str]] | None = None) -> None:
    assert study.out
    out, dataset, scores = study.out, labelled_split(study, study.test), dict[str, list[dict[str, float]]]()

    def score(model: str | Path) -> dict[str, float]:
        return _once(study, lambda: headline_scores(load_image_model(model, study.device), dataset))

    for label, arm in arms.items():
        for seed in range(study.seed, study.seed + study.repeats):
            found = score(arm(seed, out / f"{label.partition(':')[0]}-seed-{seed}"))
            scores.setdefault(label, []).append(found)
            notice(f"{label}, seed {seed}: " + ", ".join(f"{name} {value:.1f}" for name, value in found.items()))
    start = score(study.model) if study.model else None
    _once(study, lambda: write_report(out, title, dataset, scores, start, samples or []))


def _stage[Stage: (StageOne, StageTwo)](kind: type[Stage], study: Study, **changes: Any) -> Stage:
    """A run's settings leave out the study's own, so that more arms or repeats can be added later."""
    return kind(**{field.name: getattr(study, field.name) for field in fields(kind)} | changes)


def _once[Result](study: Study, work: Callable[[], Result]) -> Result:
    return from_main(start_accelerator(replace(study, tracker=None), Path())[0], work)
