"""IDeal: a question-and-answer dialogue over a text-to-scene dual encoder."""

from zoo.records import Method, Paper

IDEAL = Paper(
    "Interactive Cross-modal Learning for Text-3D Scene Retrieval",
    "https://openreview.net/forum?id=fohuurA03P",
    "@inproceedings{feng2025ideal,\n  title={Interactive Cross-modal Learning for Text-3D Scene Retrieval},\n"
    "  author={Feng, Yanglin and others},\n  booktitle={NeurIPS},\n  year={2025}\n}",
)

METHOD = Method("objects", {"ideal": "zoo.methods.ideal.objects:IdealModel"})
