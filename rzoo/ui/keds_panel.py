"""What KEDs looked up for a reference image, shown under the results."""

from html import escape
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from indexing.gallery import Gallery
from rzoo.ui.media import thumbnail_url

if TYPE_CHECKING:
    import torch

    from zoo.composed import ComposedModel
    from zoo.methods.keds.knowledge import KnowledgeBase

_pictures: WeakKeyDictionary["KnowledgeBase", list[Gallery]] = WeakKeyDictionary()


def lookups_html(model: "ComposedModel", reference_features: "torch.Tensor") -> str:
    """Empty for a model without a knowledge base."""
    from zoo.methods.keds.model import Keds

    if not isinstance(model, Keds):
        return ""
    base = model.lookup.base
    heading = f"<h3>What {escape(model.record.name)} looked up among {len(base):,} pairs</h3>"
    if not base.captions:
        return f'<section class="lookups">{heading}<p>Its knowledge base holds features only.</p></section>'
    image_rows, caption_rows = (rows[0].tolist() for rows in model.lookup.find(reference_features, model.neighbours))
    images = "".join(_image(base, row) for row in image_rows)
    captions = "".join(f"<li>{escape(base.captions[row])}</li>" for row in caption_rows)
    return (
        f'<section class="lookups">{heading}<p>Found from the reference alone, nearest first.</p>'
        f'<h4>Images</h4><ol class="lookup-images">{images}</ol>'
        f'<h4>Captions</h4><ol class="lookup-captions">{captions}</ol>{_credit(base)}</section>'
    )


def _image(base: "KnowledgeBase", row: int) -> str:
    """Its caption stands in for a picture that is not on this machine."""
    from zoo.methods.keds.building import pictures_of

    if base not in _pictures:
        _pictures[base] = pictures_of(base)
    caption = escape(base.captions[row])
    urls = (thumbnail_url(gallery, at) for gallery in _pictures[base] for at in gallery.rows_with(base.digests[row]))
    url = next(urls, "")
    return f'<li><img src="{url}" alt="{caption}" title="{caption}"></li>' if url else f"<li>{caption}</li>"


def _credit(base: "KnowledgeBase") -> str:
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable("link").render(base.credit)
