"""Where the shipped weights, vectors and examples are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGED = Path(__file__).parent / "_assets"
ASSETS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent / "assets"
