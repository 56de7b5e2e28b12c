"""Whether the bundled heads hold up away from studio photos: precision at 10 on Alexey Grigorev's clothing data set.

python benchmarks/heads_on_home_photos.py clothing/images.csv
"""

import sys

import numpy as np

import rzoo
from zoo.retriever import Query, Retriever

MODELS = ("sum.siglip2", "combiner.siglip2", "combiner-spn.siglip2")
KINDS = ("t-shirt", "pants", "shoes", "shirt", "dress", "shorts", "hat", "skirt")
COLOURS = ("red", "blue", "green", "black", "white", "yellow", "pink", "grey")
QUERIES = 400


def main(table: str) -> None:
    retrievers = {name: Retriever(rzoo.load_model(name), rzoo.open_gallery(table)) for name in MODELS}
    gallery, random = retrievers[MODELS[0]].gallery, np.random.default_rng(0)
    kinds = np.array([label.lower() for label in gallery.columns["title"]])
    # The data set has no colours, so the backbone labels them.
    scores = retrievers[MODELS[0]].scores([Query(text=f"a photo of a {colour} garment") for colour in COLOURS]).T
    colours = np.array(COLOURS)[(scores - scores.mean(axis=0)).argmax(axis=1)]
    rows = random.choice(np.flatnonzero(np.isin(kinds, KINDS)), QUERIES, replace=False)
    other_kinds = np.array([random.choice([kind for kind in KINDS if kind != kinds[row]]) for row in rows])
    other_colours = np.array([random.choice([colour for colour in COLOURS if colour != colours[row]]) for row in rows])
    asked = {
        "I would like {kind} that looks like this": (other_kinds, colours[rows]),
        "can I have it in {colour}": (kinds[rows], other_colours),
        "is {colour} instead of {old}": (kinds[rows], other_colours),
    }
    for wording, (kind, colour) in asked.items():
        texts = [wording.format(kind=k, colour=c, old=o) for k, c, o in zip(kind, colour, colours[rows], strict=True)]
        queries = [Query(text=text, item=gallery.ids[row]) for row, text in zip(rows, texts, strict=True)]
        for name, retriever in retrievers.items():
            top = np.array([[gallery.rows[hit.id] for hit in hits] for hits in retriever.search(queries)])
            right_kind, right_colour = kinds[top] == kind[:, None], colours[top] == colour[:, None]
            both = (right_kind & right_colour).mean()
            print(f"{wording}: {name}: kind {right_kind.mean():.0%}, colour {right_colour.mean():.0%}, both {both:.0%}")


if __name__ == "__main__":
    main(sys.argv[1])
