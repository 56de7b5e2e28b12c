"""WebDataset shards, as CC3M is distributed: tar files in which `123.jpg` is captioned by `123.txt`."""

import json
import tarfile
import tempfile
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from indexing.cache import cache_dir, cached_json
from indexing.digests import digest, digest_of
from indexing.errors import InputError, first_line
from indexing.gallery import Gallery
from indexing.images import MAX_FILE_BYTES, SUFFIXES
from indexing.progress import progress

Sample = tuple[str, int, int, str, str]  # the image's name, offset, size and digest, then the caption


def open_shards(name: str, shards: Sequence[Path]) -> Gallery:
    """Nothing is unpacked: each thread keeps only the picture that it asked for last."""
    samples: list[tuple[Path, Sample]] = []
    with progress("Reading shards", len(shards)) as advance:
        for shard in shards:
            stat = shard.stat()
            listing = cache_dir("shards") / f"{digest_of(str(shard.resolve()), stat.st_size, stat.st_mtime_ns)}.json"
            samples += [(shard, sample) for sample in cached_json(listing, partial(_samples, shard))]
            advance(1)
    last = threading.local()

    def locate(row: int) -> Path:
        shard, (member, offset, size, _, _) = samples[row]
        if not hasattr(last, "folder"):
            last.folder = tempfile.TemporaryDirectory(dir=cache_dir("scratch"))
        for earlier in Path(last.folder.name).iterdir():
            earlier.unlink()
        picture = Path(last.folder.name, f"{shard.stem}-{PurePosixPath(member).name}")
        with shard.open("rb") as file:
            file.seek(offset)
            picture.write_bytes(file.read(size))
        return picture

    ids = [f"{shard.name}/{sample[0]}" for shard, sample in samples]
    return Gallery(name, ids, [sample[3] for _, sample in samples], locate, {"title": [s[4] for _, s in samples]})


def _samples(shard: Path) -> list[Sample]:
    images, captions = {}, {}
    try:
        with tarfile.open(shard, "r:") as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                key, suffix = path.parent / path.name.partition(".")[0], path.suffix.lower()
                if not member.isfile() or path.name.startswith(".") or not (file := archive.extractfile(member)):
                    continue
                if suffix in SUFFIXES:
                    size = min(member.size, MAX_FILE_BYTES + 1)  # enough for the image loader to refuse it
                    images[key] = member.name, member.offset_data, size, digest(file.read(size))
                elif suffix == ".txt":
                    captions[key] = file.read().decode("utf-8-sig")
                elif suffix == ".json" and key not in captions and isinstance(about := json.load(file), dict):
                    captions[key] = str(about.get("caption") or "")
    except (tarfile.TarError, OSError, ValueError) as error:
        raise InputError(
            f"{shard} is not a whole, uncompressed tar with UTF-8 captions: {first_line(error)}"
        ) from error
    return [(*image, captions.get(key, "")) for key, image in images.items()]
