"""Where visitors' files wait, and for how long."""

import os
import re
import shutil
import time
from pathlib import Path

from indexing.cache import cache_dir
from indexing.images import load_image

MAX_UPLOAD_BYTES = 500 * 2**20
UPLOAD_LIFETIME_SECONDS = 3600
_PREVIEW_SIDE = 600  # more than any model reads


def upload_folder() -> Path:
    return Path(os.environ.get("GRADIO_TEMP_DIR") or cache_dir("uploads")).resolve()


def prepare_upload_folder() -> None:
    """Gradio deletes only what its own process received, so what a killed demo left behind goes here."""
    os.environ["GRADIO_TEMP_DIR"] = str(upload_folder())
    ours = cache_dir("uploads")
    ours.chmod(0o700)
    for entry in ours.iterdir():
        if time.time() - entry.stat().st_mtime > UPLOAD_LIFETIME_SECONDS:
            shutil.rmtree(entry, ignore_errors=True)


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
