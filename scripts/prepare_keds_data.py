"""Write the bundled Pic2Word and KEDs models' training pairs, and a benchmark of other brands to choose settings on.

python scripts/prepare_keds_data.py MYNTRA FLICKR8K OUT
"""

import argparse
import csv
import random
import zlib
from pathlib import Path

from indexing.cache import write_json
from indexing.tables import read_json, read_table, read_text

FLICKR_PHOTOS = 600
TUNING_QUERIES = {"apparel": 220, "footwear": 134, "accessories": 66}


def prepare(myntra: Path, flickr: Path, out: Path) -> None:
    styles = read_table(myntra / "styles.csv", {"id": ["id"], "name": ["productDisplayName"]})
    names = {row["id"]: row["name"] for row in styles.rows}
    held_out = {item for item, name in names.items() if zlib.crc32(name.split()[0].lower().encode()) % 3 == 0}
    pairs, draw = [], random.Random(0)
    for category, count in TUNING_QUERIES.items():
        items = read_json(myntra / "image_splits" / f"split.{category}.train.json")
        pairs += [(myntra / "images" / f"{item}.jpg", names[item]) for item in items if item not in held_out]
        triplets = read_json(myntra / "captions" / f"cap.{category}.train.json")
        chosen = draw.sample([triplet for triplet in triplets if triplet["target"] in held_out], count)
        write_json(out / "tuning" / "captions" / f"cap.{category}.val.json", chosen)
        write_json(out / "tuning" / "image_splits" / f"split.{category}.val.json", [i for i in items if i in held_out])
    if not (out / "tuning" / "images").exists():
        (out / "tuning" / "images").symlink_to(myntra / "images")
    captions = dict(line.split("\t") for line in read_text(flickr / "Flickr8k_text/Flickr8k.token.txt").splitlines())
    photos = read_text(flickr / "Flickr8k_text/Flickr_8k.trainImages.txt").split()[:FLICKR_PHOTOS]
    pairs += [(flickr / "Flicker8k_Dataset" / photo, captions[f"{photo}#0"]) for photo in photos]
    with (out / "pairs.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("image", "caption"), *pairs])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("myntra", "flickr", "out"):
        parser.add_argument(argument, type=lambda text: Path(text).resolve())
    prepare(**vars(parser.parse_args()))
