"""From image-caption pairs to a knowledge base, and back from its rows to their pictures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from indexing.cache import cache_dir, write_json
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.index import Encoder, build_index
from indexing.sources import BUILT_IN_GALLERIES, open_gallery
from indexing.store import VectorStore
from indexing.tables import read_json
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.methods.keds.knowledge import KnowledgeBase, mark_of
from zoo.methods.keds.pairs import read_pairs, sample_rows

PAPER_ROWS = 500_000


def build_knowledge(
    sources: Sequence[str | Path],
    backbone_name: str,
    compute: Compute,
    rows: int = PAPER_ROWS,
    encoder: str | None = None,
    seed: int = 0,
) -> KnowledgeBase:
    """From at most `rows` pairs, drawn at random. `encoder` is a second image encoder, such as DINOv2."""
    pairs, backbone = read_pairs(sources), Backbone(backbone_name, compute)
    other = None
    if encoder:
        from zoo.methods.keds.other_encoder import other_encoder

        other = other_encoder(encoder, backbone.width, compute)
    reuse_shipped_vectors(sources, backbone.images)
    index = build_index(pairs.select(sample_rows(len(pairs), rows, seed).tolist()), backbone.images)
    captions = index.gallery.columns["title"]
    base = KnowledgeBase(
        index.features,
        caption_features(backbone, captions),
        build_index(index.gallery, other).features if other else None,
        captions,
        index.gallery.digests,
        _public_name(backbone_name),
        mark_of(backbone),
        _public_name(encoder or ""),
        [str(source) for source in sources if source in BUILT_IN_GALLERIES],
        pairs.credit,
    )
    local = [str(Path(source).expanduser().resolve()) for source in sources if source not in BUILT_IN_GALLERIES]
    write_json(_local_sources(base), local)
    return base


def with_other_images(base: KnowledgeBase, encoder: str, compute: Compute) -> KnowledgeBase:
    """The same rows, with their pictures read by a second encoder."""
    from zoo.methods.keds.other_encoder import other_encoder

    files = {content: (gallery, row) for gallery in pictures_of(base) for row, content in enumerate(gallery.digests)}
    if not base.digests or not files.keys() >= set(base.digests):
        raise InputError(f"the knowledge base's pictures are not on this machine, so {encoder} cannot read them")

    def locate(row: int) -> Path:
        gallery, place = files[base.digests[row]]
        return gallery.locate(place)

    pictures = Gallery("the knowledge base", [str(row) for row in range(len(base))], list(base.digests), locate)
    index = build_index(pictures, other_encoder(encoder, base.images.shape[1], compute))
    readable = base.select(np.array(index.gallery.ids, int))
    return replace(readable, other_images=index.features, other_encoder=_public_name(encoder))


def reuse_shipped_vectors(sources: Sequence[str | Path], encoder: Encoder) -> None:
    """A built-in gallery's vectors go into the store, where a part of it or a mixture finds them by content."""
    store = VectorStore(encoder.fingerprint)
    for gallery in (open_gallery(source) for source in sources if source in BUILT_IN_GALLERIES):
        if gallery.shipped_vectors and (gallery.shipped_vectors / f"{encoder.fingerprint}.npy").exists():
            rows = {gallery.digests[row]: row for row in np.flatnonzero(~store.has(gallery.digests)).tolist()}
            if rows:
                store.put(list(rows), build_index(gallery, encoder).features[list(rows.values())])


def caption_features(backbone: Backbone, captions: Sequence[str]) -> np.ndarray:
    backbone.prepare_texts(captions)
    features = np.empty((len(captions), backbone.width), np.float16)
    for start in range(0, len(captions), 4096):
        features[start : start + 4096] = backbone.encode_texts(captions[start : start + 4096]).cpu().numpy()
    return features


def pictures_of(base: KnowledgeBase) -> list[Gallery]:
    """Galleries that hold its pictures. Local paths stay in this machine's cache, so that a shared knowledge base
    neither reveals them nor can name files for the demo to show."""
    sources = [name for name in base.built_in if name in BUILT_IN_GALLERIES]
    with suppress(InputError):
        sources += read_json(_local_sources(base))
    galleries = []
    for source in sources:
        with suppress(InputError):  # moved since: its captions are still shown
            galleries.append(read_pairs([source]))
    return galleries


def _local_sources(base: KnowledgeBase) -> Path:
    return cache_dir("knowledge") / f"{digest_of(list(base.digests))}.json"


def _public_name(model: str) -> str:
    return Path(model).resolve().name if model and Path(model).exists() else model
