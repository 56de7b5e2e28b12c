"""BGE-VL: a CLIP trained on mined pairs. Its query is CLIP4Cir's sum, so none of its repository's code is needed."""

from zoo.records import Method, ModelRecord, Paper

MEGAPAIRS = Paper(
    "MegaPairs: Massive Data Synthesis For Universal Multimodal Retrieval",
    "https://arxiv.org/abs/2412.14475",
    """@article{zhou2024megapairs,
  title   = {{MegaPairs}: Massive Data Synthesis For Universal Multimodal Retrieval},
  author  = {Zhou, Junjie and Liu, Zheng and Liu, Ze and Xiao, Shitao and Wang, Yueze and Zhao, Bo and
             Zhang, Chen Jason and Lian, Defu and Xiong, Yongping},
  journal = {arXiv preprint arXiv:2412.14475},
  year    = {2024}
}""",
)

_BASE = ModelRecord(
    name="bge-vl.base",
    architecture="bge-vl",
    summary="Zero-shot image plus text on a CLIP ViT-B/16 trained on MegaPairs. Untried with the real weights.",
    backbone="BAAI/BGE-VL-base",
    shelf="authors",
    parameters=150_000_000,
    licence="MIT",
    training_data="MegaPairs",
    papers=(MEGAPAIRS,),
)

METHOD = Method("images", {"bge-vl": "zoo.methods.clip4cir.model:Clip4Cir"}, (_BASE,))
