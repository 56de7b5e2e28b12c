"""BLIP4CIR: BLIP's text encoder reads the change while attending to the reference."""

from zoo.methods.spn_paper import cirr_row, fashioniq_row, released_pairs
from zoo.records import Method, Paper

BLIP4CIR = Paper(
    "Candidate Set Re-ranking for Composed Image Retrieval with Dual Multi-modal Encoder",
    "https://arxiv.org/abs/2305.16304",
    """@article{liu2023candidate,
  title   = {Candidate Set Re-ranking for Composed Image Retrieval with Dual Multi-modal Encoder},
  author  = {Liu, Zheyuan and Sun, Weixuan and Teney, Damien and Gould, Stephen},
  journal = {arXiv preprint arXiv:2305.16304},
  year    = {2023}
}""",
)

_RECORDS = released_pairs(
    "blip4cir",
    "BLIP's text encoder attending to the reference",
    BLIP4CIR,
    224_000_000,
    ("*blip4cir/{}_stage1.pt", "*{}_blip/best.pt"),
    {
        "fashioniq": (
            fashioniq_row(44.22, 67.08, 45.00, 66.68, 49.72, 73.02, 46.31, 68.93, 57.62),
            fashioniq_row(44.52, 67.13, 45.68, 67.96, 50.74, 73.79, 46.98, 69.63, 58.30),
        ),
        "cirr": (
            cirr_row(44.77, 76.55, 86.41, 97.18, 74.99, 89.90, 95.59, 75.77),
            cirr_row(46.43, 77.64, 87.01, 97.06, 75.74, 90.07, 95.83, 76.69),
        ),
    },
)

METHOD = Method("images", {"blip4cir": "zoo.methods.blip4cir.model:Blip4Cir"}, _RECORDS)
