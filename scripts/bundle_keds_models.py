"""Score finished `pic2word-cpu` and `keds-cpu` runs on Myntra val, and make them the bundled pair.

python scripts/bundle_keds_models.py MYNTRA runs/pic2word-cpu runs/keds-cpu
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from indexing.assets import ASSETS
from zoo.checkpoint import WEIGHTS, read_record, write_record
from zoo.evaluation.api import compare
from zoo.methods.keds.knowledge import FOLDER
from zoo.records import Scores

SUMMARIES = {
    "pic2word": "Pic2Word, trained briefly on images and captions. Its Myntra scores are in-domain.",
    "keds": "KEDs with a knowledge base of OpenMoji, trained briefly on images and captions. "
    "Its Myntra scores are in-domain.",
}
DATA = (
    "No triplet. Myntra's training photos with their product names (Param Aggarwal's Fashion Product Images; the "
    "photos are the retailer's, treat as research use only); captioned training photos of Flickr8k (Hodosh, Young and "
    "Hockenmaier; non-commercial research and education); OpenMoji with its names (CC BY-SA 4.0). The query's "
    "settings were chosen on triplets of held-out Myntra training brands."
)


def bundle(myntra: Path, pic2word: Path, keds: Path) -> None:
    runs = {"pic2word.siglip2": pic2word, "keds.siglip2": keds}
    comparison = compare(runs, "fashioniq", myntra)
    for name, run in runs.items():
        record, result, folder = read_record(run), comparison.results[name], ASSETS / "models" / name
        intervals = comparison.intervals()[name]
        recalls = {metric: round(result.metrics[metric], 2) for metric in intervals if metric.startswith("R@")}
        command = f"rzoo eval fashioniq myntra --split val --model {name}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        shutil.copyfile(run / WEIGHTS, folder / WEIGHTS)
        licence = "MIT; see the terms of the training data"
        if (run / FOLDER).exists():
            shutil.copytree(run / FOLDER, folder / FOLDER)
            licence += ". The knowledge base derives from OpenMoji (CC BY-SA 4.0)"
        about = {"name": name, "summary": SUMMARIES[record.architecture], "licence": licence, "training_data": DATA}
        write_record(
            replace(record, **about, measured=(Scores(result.benchmark, result.protocol, recalls, command),)), folder
        )
        print(name, intervals)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("myntra", "pic2word", "keds"):
        parser.add_argument(argument, type=Path)
    bundle(**vars(parser.parse_args()))
