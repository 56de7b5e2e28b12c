"""BLIP4CIR's files, before and after SPN's stage 2."""

from zoo.authors import Layout
from zoo.backbones.lavis_layout import VISION_RENAMES, blip_sizes
from zoo.methods.blip4cir import BLIP4CIR
from zoo.methods.spn_paper import TARGET_PAD
from zoo.records import ModelRecord
from zoo.release import Release, State, renamed

_RENAMES = {r"^(tau|temp)$|\.position_ids$": None, **VISION_RENAMES}


def _matches(release: Release) -> bool:
    return bool(release.section("BLIP_Retrieval") or release.section("state_dict", "blip."))


def _saved(release: Release) -> State:
    return release.section("BLIP_Retrieval") or renamed(release.section("state_dict"), {r"^blip\.": ""})


def _describe(release: Release) -> ModelRecord:
    config = blip_sizes(_saved(release), "text_encoder.", release.sizes, "text") | {"target_pad": TARGET_PAD}
    return ModelRecord("blip4cir", "blip4cir", "BLIP4CIR, from an authors' file.", None, config, papers=(BLIP4CIR,))


LAYOUTS = (Layout("blip4cir", _matches, _describe, lambda release, _: renamed(_saved(release), _RENAMES)),)
