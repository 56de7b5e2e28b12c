"""CLIP4Cir: a fine-tuned CLIP whose query is a sum, and the authors' files of the Combiner that goes with it."""

from zoo.methods.spn_paper import cirr_row, fashioniq_row, released_pairs
from zoo.records import Method, Paper

CLIP4CIR = Paper(
    "Composed Image Retrieval using Contrastive Learning and Task-oriented CLIP-based Features",
    "https://arxiv.org/abs/2308.11485",
    """@article{baldrati2023composed,
  title   = {Composed Image Retrieval using Contrastive Learning and Task-oriented {CLIP}-based Features},
  author  = {Baldrati, Alberto and Bertini, Marco and Uricchio, Tiberio and Del Bimbo, Alberto},
  journal = {ACM Transactions on Multimedia Computing, Communications and Applications},
  volume  = {20},
  number  = {3},
  year    = {2023}
}""",
)

_SUMS = released_pairs(
    "clip4cir",
    "Image plus text on a fine-tuned CLIP RN50x4",
    CLIP4CIR,
    178_000_000,
    ("*clip4cir/{}_stage1.pt", "*{}_clip/best.pt"),
    {
        "fashioniq": (
            fashioniq_row(38.18, 62.67, 44.01, 64.57, 45.39, 69.56, 42.52, 65.60, 54.06, reference="removed"),
            fashioniq_row(38.82, 62.92, 45.83, 66.44, 48.80, 71.29, 44.48, 66.88, 55.68, reference="removed"),
        ),
        "cirr": (
            cirr_row(42.80, 75.88, 86.26, 97.64, 70.00, 87.45, 94.99, 72.94),
            cirr_row(45.33, 78.07, 87.61, 98.17, 73.93, 89.28, 95.61, 76.00),
        ),
    },
)
# The supplement does not give its protocol; this is that of the paper's other CLIP4CIR rows.
_COMBINERS = released_pairs(
    "combiner",
    "A Combiner on a fine-tuned CLIP RN50x4",
    CLIP4CIR,
    237_000_000,
    ("*combiner/{}_stage1", "*{}_combiner"),
    {
        "fashioniq": (
            fashioniq_row(43.82, 66.98, columns=("R@10", "R@50"), reference="removed"),
            fashioniq_row(44.10, 67.10, columns=("R@10", "R@50"), reference="removed"),
        ),
        "cirr": (
            cirr_row(45.35, 78.43, 72.95, columns=("R@1", "R@5", "R_subset@1")),
            cirr_row(45.64, 78.45, 74.10, columns=("R@1", "R@5", "R_subset@1")),
        ),
    },
    status="Untried, and not known to be on the Hub: load it from a path, or train it with the recipe of this name.",
)

METHOD = Method("images", {"clip4cir": "zoo.methods.clip4cir.model:Clip4Cir"}, _SUMS + _COMBINERS)
