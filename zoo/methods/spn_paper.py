"""The SPN paper, and the records of the models that its authors compare with and without it."""

from collections.abc import Mapping, Sequence

from zoo.records import ModelRecord, Paper, Scores

REPOSITORY = "BUAADreamer/SPN4CIR"
SPN = Paper(
    "Improving Composed Image Retrieval via Contrastive Learning with Scaling Positives and Negatives",
    "https://arxiv.org/abs/2404.11317",
    """@article{feng2024improving,
  title   = {Improving Composed Image Retrieval via Contrastive Learning with Scaling Positives and Negatives},
  author  = {Feng, Zhangchi and Zhang, Richong and Nie, Zhijie},
  journal = {arXiv preprint arXiv:2404.11317},
  year    = {2024}
}""",
)
UNTRIED = "Untried with the real weights."
TARGET_PAD = 1.25  # every model here but TG-CIR pads its images to this aspect ratio

_DATASETS = {"fashioniq": ("FashionIQ", "fiq"), "cirr": ("CIRR", "cirr")}  # its title, and its name in the files
_CATEGORIES = ("dress ", "shirt ", "toptee ", "")
_FASHIONIQ_COLUMNS = (*(f"{category}R@{k}" for category in _CATEGORIES for k in (10, 50)), "Rmean")
_CIRR_COLUMNS = ("R@1", "R@5", "R@10", "R@50", "R_subset@1", "R_subset@2", "R_subset@3", "Rmean")


def fashioniq_row(*values: float, columns: Sequence[str] = _FASHIONIQ_COLUMNS, reference: str = "kept") -> Scores:
    protocol = f"original gallery, reference {reference}, captions joined"
    return Scores("fashioniq val", protocol, dict(zip(columns, values, strict=True)))


def cirr_row(*values: float, columns: Sequence[str] = _CIRR_COLUMNS) -> Scores:
    return Scores("cirr test1", "original gallery, reference removed", dict(zip(columns, values, strict=True)))


def released_pairs(
    architecture: str,
    summary: str,
    paper: Paper,
    parameters: int,
    files: tuple[str, str],
    reported: Mapping[str, tuple[Scores, Scores]],
    status: str = UNTRIED,
) -> tuple[ModelRecord, ...]:
    """For each data set, the model without and with SPN.

    `files` are patterns, with {} for the data set: where the repository keeps each file is known only by listing it.
    """
    records = []
    for dataset, rows in reported.items():
        title, short = _DATASETS[dataset]
        for with_spn, file, row in zip((False, True), files, rows, strict=True):
            records.append(
                ModelRecord(
                    name=f"{architecture}{'-spn' if with_spn else ''}.{dataset}",
                    architecture=architecture,
                    summary=f"{summary}, trained on {title}{' with SPN' if with_spn else ''}. {status}",
                    weights=f"hf://{REPOSITORY}/{file.format(short)}",
                    shelf="authors",
                    baseline=f"{architecture}.{dataset}" if with_spn else None,
                    parameters=parameters,
                    licence="SPN's code is MIT; the terms of the weights were not checked",
                    training_data=f"{title} train" + (", and triplets generated from its images" if with_spn else ""),
                    papers=(SPN, paper) if with_spn else (paper,),
                    reported=(row,),
                )
            )
    return tuple(records)
