"""Pic2Word: a picture becomes one pseudo-word in the prompt of a frozen text tower."""

from zoo.records import Method, Paper

PAPER = Paper(
    "Pic2Word: Mapping Pictures to Words for Zero-shot Composed Image Retrieval",
    "https://arxiv.org/abs/2302.03084",
    """@inproceedings{saito2023pic2word,
  title={Pic2Word: Mapping Pictures to Words for Zero-shot Composed Image Retrieval},
  author={Saito, Kuniaki and Sohn, Kihyuk and Zhang, Xiang and Li, Chun-Liang and Lee, Chen-Yu and Saenko, Kate
    and Pfister, Tomas},
  booktitle={CVPR},
  year={2023}
}""",
)
PAPER_BACKBONE = "open_clip:ViT-L-14-quickgelu/openai"

METHOD = Method("images", {"pic2word": "zoo.methods.pic2word.model:Pic2Word"})
