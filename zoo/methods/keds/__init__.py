"""KEDs: pseudo-words enriched from a knowledge base, in two streams."""

from zoo.methods.pic2word import PAPER_BACKBONE
from zoo.records import Method, ModelRecord, Paper, Scores

PAPER = Paper(
    "Knowledge-Enhanced Dual-stream Zero-shot Composed Image Retrieval",
    "https://arxiv.org/abs/2403.16005",
    """@inproceedings{suo2024keds,
  title={Knowledge-Enhanced Dual-stream Zero-shot Composed Image Retrieval},
  author={Suo, Yucheng and Ma, Fan and Zhu, Linchao and Yang, Yi},
  booktitle={CVPR},
  year={2024}
}""",
)

RELEASED = ModelRecord(
    "keds.vit-l-14",
    "keds",
    "The authors' example streams and 500,000-row database. A user reports scores below the paper's with them.",
    PAPER_BACKBONE,
    weights="hf://LionheartzzZ/KEDs",
    shelf="authors",
    licence="MIT (the authors' code); the weights' own terms are not stated",
    training_data="CC3M images and captions",
    papers=(PAPER,),
    reported=(Scores("cirr val", "original gallery, reference removed", {"R@1": 27.3, "R@5": 56.4, "R@10": 69.2}),),
)

METHOD = Method("images", {"keds": "zoo.methods.keds.model:Keds"}, (RELEASED,))
