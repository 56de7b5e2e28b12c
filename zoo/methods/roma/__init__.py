"""RoMa and VSE∞, the text-to-scene dual encoders that IDeal starts from."""

from zoo.records import Method, Paper

ROMA = Paper(
    "PointCloud-Text Matching: Benchmark Datasets and a Baseline",
    "https://arxiv.org/abs/2403.19386",
    "@article{feng2024roma,\n  title={PointCloud-Text Matching: Benchmark Datasets and a Baseline},\n"
    "  author={Feng, Yanglin and others},\n  journal={arXiv:2403.19386},\n  year={2024}\n}",
)
VSE = Paper(
    "Learning the Best Pooling Strategy for Visual Semantic Embedding",
    "https://github.com/woodfrog/vse_infty",
    "@inproceedings{chen2021vseinfty,\n  title={Learning the Best Pooling Strategy for Visual Semantic Embedding},\n"
    "  author={Chen, Jiacheng and others},\n  booktitle={CVPR},\n  year={2021}\n}",
)

METHOD = Method("objects", dict.fromkeys(("roma", "vse"), "zoo.methods.roma.model:RomaModel"))
