"""CLIP4Cir's files: a CLIP alone, SPN's stage 2 of it, or a Combiner with its CLIP in a second file."""

from indexing.errors import InputError
from zoo.authors import Layout
from zoo.backbones.openai_layout import clip_arguments, clip_state
from zoo.methods.clip4cir import CLIP4CIR
from zoo.methods.spn_paper import TARGET_PAD
from zoo.records import ModelRecord
from zoo.release import Release, State, renamed


def _clip(release: Release) -> State:
    return release.section("CLIP") or renamed(release.section("state_dict"), {r"^clip\.": ""})


def _is_sum(release: Release) -> bool:
    return bool(release.section("CLIP") or release.section("state_dict", "clip.visual."))


def _describe_sum(release: Release) -> ModelRecord:
    backbone, config = clip_arguments(_clip(release), release.sizes), {"target_pad": TARGET_PAD}
    return ModelRecord("clip4cir", "clip4cir", "CLIP4CIR, from an authors' file.", backbone, config, papers=(CLIP4CIR,))


def _is_combiner(release: Release) -> bool:
    return len(release.holding("Combiner")) == 1 if release.path.is_dir() else bool(release.section("Combiner"))


def _combiner_files(release: Release) -> tuple[Release, Release]:
    """Among several CLIP files, a Combiner's own has its name, with `clip` for `comb`."""
    combiner = release.holding("Combiner")[0] if release.path.is_dir() else release
    clips = combiner.holding("CLIP")
    names = {combiner.path.name.replace(word, "clip") for word in ("combiner", "comb")}
    if len(clips) > 1:
        clips = [clip for clip in clips if clip.path.name in names] or clips
    if len(clips) != 1:
        found = "none" if not clips else ", ".join(clip.path.name for clip in clips)
        raise InputError(f"a Combiner needs the one CLIP file it was trained on in the same folder; found {found}")
    return combiner, clips[0]


def _describe_combiner(release: Release) -> ModelRecord:
    combiner, clip = _combiner_files(release)
    state = combiner.section("Combiner")
    config = {
        "target_pad": TARGET_PAD,
        "projection_width": len(state["text_projection_layer.weight"]),
        "hidden_width": len(state["combiner_layer.weight"]),
    }
    summary = f"CLIP4Cir's Combiner, from the authors' files, on {clip.path.name}."
    return ModelRecord("combiner", "combiner", summary, _describe_sum(clip).backbone, config, papers=(CLIP4CIR,))


def _combiner_state(release: Release, _: object) -> State:
    combiner, clip = _combiner_files(release)
    return clip_state(_clip(clip)) | renamed(combiner.section("Combiner"), {"^": "combiner."})


LAYOUTS = (
    Layout("clip4cir", _is_sum, _describe_sum, lambda release, _: clip_state(_clip(release))),
    Layout("combiner", _is_combiner, _describe_combiner, _combiner_state),
)
