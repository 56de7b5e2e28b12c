"""Rewrite the built-in gallery's listing and vectors: python scripts/build_openmoji.py"""

import emoji
import numpy as np

from indexing import openmoji
from indexing.cache import write_json
from indexing.gallery import gallery_of_files
from indexing.index import build_index
from zoo.backbones.backbone import Backbone


def unicode_name(code_points: str) -> str | None:
    """None for OpenMoji's extras, which are not Unicode emoji."""
    characters = "".join(chr(int(point, 16)) for point in code_points.split("-"))
    entry = emoji.EMOJI_DATA.get(characters) or emoji.EMOJI_DATA.get(characters.replace("\ufe0f", ""))
    if entry is None:
        return None
    name = entry["en"].strip(":").replace("_", " ")
    return f"flag of {name}" if characters[0] in "🇦🇧🇨🇩🇪🇫🇬🇭🇮🇯🇰🇱🇲🇳🇴🇵🇶🇷🇸🇹🇺🇻🇼🇽🇾🇿" else name


def main() -> None:
    names = {f"{file.stem}.png": unicode_name(file.stem) for file in openmoji.SVG_FOLDER.glob("*.svg")}
    ids = sorted(item for item, name in names.items() if name)
    gallery = gallery_of_files(openmoji.NAME, ids, [openmoji.picture(item) for item in ids])
    listing = {"ids": ids, "titles": [names[item] for item in ids], "digests": gallery.digests}
    write_json(openmoji.FOLDER / "items.json", listing)
    encoder = Backbone().images
    np.save(openmoji.FOLDER / f"{encoder.fingerprint}.npy", build_index(gallery, encoder).features)


if __name__ == "__main__":
    main()
