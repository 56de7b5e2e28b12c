"""SPRC: BLIP-2's Q-Former turns the reference and the change into a sentence-level prompt."""

from zoo.methods.spn_paper import cirr_row, fashioniq_row, released_pairs
from zoo.records import Method, Paper

SPRC = Paper(
    "Sentence-level Prompts Benefit Composed Image Retrieval",
    "https://arxiv.org/abs/2310.05473",
    """@inproceedings{bai2024sentence,
  title     = {Sentence-level Prompts Benefit Composed Image Retrieval},
  author    = {Bai, Yang and Xu, Xinxing and Liu, Yong and Khan, Salman and Khan, Fahad and Zuo, Wangmeng and
               Goh, Rick Siow Mong and Feng, Chun-Mei},
  booktitle = {International Conference on Learning Representations},
  year      = {2024}
}""",
)

_RECORDS = released_pairs(
    "sprc",
    "Sentence-level prompts on BLIP-2 ViT-g (a billion parameters)",
    SPRC,
    1_200_000_000,
    ("*blip24cir/{}_stage1.pt", "*{}_blip2/best.pt"),
    {
        "fashioniq": (
            # The mean R@10 is as printed; its three categories average 54.72.
            fashioniq_row(49.18, 72.43, 55.64, 73.89, 59.35, 78.58, 54.92, 74.97, 64.85),
            fashioniq_row(50.57, 74.12, 57.70, 75.27, 60.84, 79.96, 56.37, 76.45, 66.41),
        ),
        "cirr": (
            cirr_row(51.96, 82.12, 89.74, 97.69, 80.65, 92.31, 96.60, 81.39),
            cirr_row(55.06, 83.83, 90.87, 98.29, 81.54, 92.65, 97.04, 82.69),
        ),
    },
)

METHOD = Method("images", {"sprc": "zoo.methods.sprc.model:Sprc"}, _RECORDS)
