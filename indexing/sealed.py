"""Large cached files with their digest beside them, so that a damaged one is made again and never misread."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from indexing.cache import atomic_path
from indexing.digests import file_digest, file_digests


def seal(path: Path) -> None:
    _seal_of(path).write_text(file_digest(path))


def is_sealed(path: Path) -> bool:
    """Costs a read of the file only when its size or times have changed."""
    with suppress(OSError):
        return _seal_of(path).read_bytes() == str(file_digests([path], str(path))[0]).encode()
    return False


def sealed_file(path: Path, write: Callable[[Path], object], keep: int | None = None) -> Path:
    """`path`, written unless it is intact. Of its folder's files, only the `keep` most recently used stay."""
    if not is_sealed(path):
        with atomic_path(path) as scratch:
            write(scratch)
        seal(path)
    if keep:
        _seal_of(path).touch()
        for stale in sorted(path.parent.glob("*.digest"), key=lambda seal: seal.stat().st_mtime)[:-keep]:
            with suppress(OSError):  # Windows refuses while another process reads it
                stale.with_suffix("").unlink(missing_ok=True)
                stale.unlink()
    return path


def _seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.digest")
