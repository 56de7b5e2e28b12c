"""Ranks any room, labelled or not, by what an image-text model sees in pictures of it."""

from zoo.records import DEFAULT_BACKBONE, Method, ModelRecord, Scores

METHOD = Method(
    kind="views",
    architectures={"views": "zoo.methods.views.model:ViewsModel"},
    records=(
        ModelRecord(
            name="views.siglip2",
            architecture="views",
            summary="Renders views of a scan and matches a description's phrases against them. Needs no labels.",
            backbone=DEFAULT_BACKBONE,
            shelf="bundled",
            licence="Apache-2.0 (the backbone's; it has no weights of its own)",
            training_data="None",
            measured=(
                Scores(
                    "nr3d, 13 scans",
                    "13 rooms of 50,000 points without labels, the 10 longest descriptions of each, the query alone",
                    {"R@1": 50.8, "R@5": 81.5, "R@10": 95.4},
                    "rzoo eval nr3d referit3d --split all --rooms scans --model views.siglip2",
                ),
            ),
        ),
    ),
)
