"""Where visitors' files wait, and for how long."""

import os
import re
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from indexing.cache import cache_dir
from indexing.images import load_image

MAX_UPLOAD_BYTES = 500 * 2**20
MAX_KEPT_BYTES = 10 * 2**30
_SECONDS_BETWEEN_SWEEPS = 10
_PREVIEW_SIDE = 1200  # more than any model reads


@cache
def upload_folder() -> Path:
    """Always a folder of our own, since all that is in it gets deleted."""
    folder = cache_dir("uploads")
    folder.chmod(0o700)
    return folder


def manage_uploads(lifetime_minutes: float) -> None:
    """Gradio's own `delete_cache` misses broken-off uploads and what a killed demo left, and has no size limit."""
    os.environ["GRADIO_TEMP_DIR"] = str(upload_folder())

    def keep_sweeping() -> None:
        while True:
            sweep(upload_folder(), 60 * lifetime_minutes)
            time.sleep(_SECONDS_BETWEEN_SWEEPS)

    threading.Thread(target=keep_sweeping, daemon=True).start()


def sweep(folder: Path, lifetime_seconds: float, max_bytes: int = MAX_KEPT_BYTES) -> None:
    """Delete what has expired, and the oldest files beyond `max_bytes`."""
    files, expiry = [], time.time() - lifetime_seconds
    for parent, _, names in os.walk(folder, topdown=False):
        with suppress(OSError):  # another demo may sweep the same folder
            files += [(path, path.stat()) for path in (Path(parent, name) for name in names)]
            # A new, empty folder is about to receive an upload.
            if parent != str(folder) and time.time() - Path(parent).stat().st_mtime > _SECONDS_BETWEEN_SWEEPS:
                Path(parent).rmdir()
    for path, stat in sorted(files, key=lambda file: -file[1].st_mtime):
        max_bytes -= stat.st_size
        if stat.st_mtime < expiry or max_bytes < 0:
            with suppress(OSError):  # Windows refuses while it is being read
                path.unlink()


def without_upload_folder(message: str) -> str:
    """A message that names an upload as its owner knows it."""
    return re.sub(re.escape(str(upload_folder())) + r"[\\/]\w+[\\/]", "", message)


def displayable(upload: Path) -> Path:
    """The upload itself or, for HEIC and TIFF, which most browsers cannot show, a lossless copy beside it."""
    if upload.suffix.lower() not in (".heic", ".heif", ".tif", ".tiff") or not upload.is_relative_to(upload_folder()):
        return upload
    copy = upload.with_name(f"{upload.name}.png")
    load_image(upload, _PREVIEW_SIDE).save(copy, compress_level=1)
    return copy
