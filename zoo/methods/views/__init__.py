"""Ranks any room, labelled or not, by what an image-text model sees in pictures of it."""

from zoo.records import DEFAULT_BACKBONE, Method, ModelRecord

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
        ),
    ),
)
