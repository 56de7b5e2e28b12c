"""TG-CIR: image and text each become twelve attribute tokens, and a gate mixes them token by token."""

from zoo.methods.spn_paper import cirr_row, fashioniq_row, released_pairs
from zoo.records import Method, Paper

TGCIR = Paper(
    "Target-Guided Composed Image Retrieval",
    "https://arxiv.org/abs/2309.01366",
    """@inproceedings{wen2023target,
  title     = {Target-Guided Composed Image Retrieval},
  author    = {Wen, Haokun and Zhang, Xian and Song, Xuemeng and Wei, Yinwei and Nie, Liqiang},
  booktitle = {Proceedings of the 31st ACM International Conference on Multimedia},
  pages     = {915--923},
  year      = {2023}
}""",
)

_RECORDS = released_pairs(
    "tgcir",
    "Gated attribute tokens on a fine-tuned CLIP ViT-B/16",
    TGCIR,
    151_000_000,
    ("*tgcir/{}_stage1.pt", "*{}_tg*/best.pt"),
    {
        "fashioniq": (
            fashioniq_row(35.55, 59.44, 40.24, 62.37, 43.65, 67.36, 39.81, 63.06, 51.44),
            fashioniq_row(36.84, 60.83, 41.85, 63.89, 45.59, 68.79, 41.43, 64.50, 52.97),
        ),
        "cirr": (
            cirr_row(45.23, 78.34, 87.13, 97.30, 72.84, 89.25, 95.13, 75.59),
            cirr_row(47.28, 79.13, 87.98, 97.54, 75.40, 89.78, 95.21, 77.27),
        ),
    },
)

METHOD = Method("images", {"tgcir": "zoo.methods.tgcir.model:TgCir"}, _RECORDS)
