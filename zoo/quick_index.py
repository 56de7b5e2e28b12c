"""Indexing for a model that is loaded only if something needs encoding: importing PyTorch takes seconds."""

from importlib.metadata import version
from pathlib import Path

from indexing.cache import cache_dir, cached_json, write_json
from indexing.digests import digest_of
from indexing.gallery import Gallery
from indexing.index import build_index
from indexing.store import VectorStore
from zoo.backbones.files import backbone_folder, folder_identity
from zoo.records import ModelRecord


def index_gallery(gallery: Gallery, record: ModelRecord, device: str | None) -> int:
    """Bring the index up to date, and say how many items it has."""
    memo = _fingerprint_memo(record)
    fingerprint = cached_json(memo, str) if memo and not device else ""
    if fingerprint and VectorStore(fingerprint).holds_intact(gallery.digests):
        return len(gallery)
    from zoo.retriever import load_image_model

    encoder = load_image_model(record, device).gallery_encoder
    if memo:
        write_json(memo, encoder.fingerprint)
    return len(build_index(gallery, encoder).gallery)


def _fingerprint_memo(record: ModelRecord) -> Path | None:
    """For checkpoints of ours on a backbone that has a folder: others cannot be recognised without loading them."""
    if not isinstance(record.backbone, str) or record.backbone.startswith("open_clip:"):
        return None
    if not record.weights or not Path(record.weights).is_dir():
        return None
    identities = folder_identity(Path(record.weights)), folder_identity(backbone_folder(record.backbone))
    return cache_dir("fingerprints") / f"{digest_of(version('retrieval-zoo'), *identities)}.json"
