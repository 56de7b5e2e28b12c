"""Which of a table's columns hold the picture, the title, the link and the product."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from indexing.errors import InputError
from indexing.images import SUFFIXES
from indexing.progress import notice
from indexing.tables import plain_header

Cells = Mapping[str, Sequence[str]]  # header -> a cell for each row

# The usual headers, most telling first. Letter case, spaces and punctuation do not matter.
PICTURE_HEADERS = (
    *("image", "image_link", "image_url", "image_path", "image_src", "image_file", "image_name", "image_id"),
    *("img", "img_url", "img_path", "photo", "photo_url", "picture", "file_name", "file_path", "file", "path"),
    *("images", "image_urls", "main_image_url", "g:image_link", "thumbnail"),
)
ID_HEADERS = ("id", "sku", "product_id", "item_id", "article_id")
USUAL_HEADERS = {
    "image": (*PICTURE_HEADERS, *ID_HEADERS, "url"),
    "title": ("title", "product_title", "product_name", "product_display_name", "name", "caption", "text", "label"),
    "link": ("link", "product_link", "product_url", "page_url", "permalink", "g:link", "url"),
    # Not plain "group", which is as likely to mean a department, and would fold it into one result.
    "group": ("item_group_id", "product_id", "parent_id", "parent_sku", "handle"),
}
# Results carry these fields themselves, so a column of the same name steps aside.
_TAKEN = ("id", "score", "title", "link", "group")
# What exports write for "no product". Taken for an id, it would fold unrelated rows into one result.
_NO_PRODUCT = re.compile(r"0|0\.0|-+|n/?a|nan|none|null|\\n|#[a-z/]+[!?]?", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d", re.IGNORECASE)  # a barcode, after a spreadsheet has saved it


def find_header(headers: Iterable[str], wanted: Sequence[str]) -> str | None:
    plain = {plain_header(header): header for header in reversed(list(headers))}
    return next((plain[name] for name in map(plain_header, wanted) if name in plain), None)


def picture_header(cells: Cells, mapping: Mapping[str, str]) -> str:
    """`url` may be a picture or a page, so it wins over an id only if it looks like a picture's."""
    links = find_header(cells, ["url"])
    pictures = links and any(PurePosixPath(cell.partition("?")[0]).suffix.lower() in SUFFIXES for cell in cells[links])
    usual = (*PICTURE_HEADERS, "url") if pictures else USUAL_HEADERS["image"]
    return _header("image", cells, mapping, usual) or next(iter(cells))


def gallery_columns(cells: Cells, mapping: Mapping[str, str], picture: str | None = None) -> dict[str, Sequence[str]]:
    """The table's own columns, with `title`, `link` and `group` beside them. `picture` is the pictures' header."""
    others = {header: values for header, values in cells.items() if header != picture}
    headers = {
        role: _header(role, cells if role in mapping else others, mapping, USUAL_HEADERS[role])
        for role in ("title", "link", "group")
    }
    roles = {role: cells[header] for role, header in headers.items() if header}
    if header := headers["group"] or ("group" not in mapping and find_header(others, ID_HEADERS)):
        products = _products(cells[header], header)
        if headers["group"] or _repeats(products):  # an id that repeats: a row for each picture of a product
            roles["group"] = products
    if "group" in roles:  # shops write these on a product's first row only
        roles |= {role: _filled(roles[role], roles["group"]) for role in ("title", "link") if role in roles}
    own = {
        _own_name(header, cells): values
        for header, values in cells.items()
        if headers.get(plain_header(header)) != header
    }
    return own | roles


def _header(role: str, cells: Cells, mapping: Mapping[str, str], usual: Sequence[str]) -> str | None:
    """The user's choice if there is one, where an empty choice means none."""
    if role not in mapping:
        return find_header(cells, usual)
    if mapping[role] and not find_header(cells, [mapping[role]]):
        raise InputError(f"no column {mapping[role]!r} to use as the {role}; the columns are: {', '.join(cells)}")
    return find_header(cells, [mapping[role]]) if mapping[role] else None


def _own_name(header: str, cells: Cells) -> str:
    if header.lower() not in _TAKEN or (header not in _TAKEN and header.lower() in cells):
        return header
    return f"catalogue_{header.lower()}"


def _products(values: Sequence[str], header: str) -> list[str]:
    if rounded := next(filter(_ROUNDED.fullmatch, values), None):
        notice(f"A spreadsheet has rounded the column {header} ({rounded}), so those rows count as separate products")
    return ["" if _NO_PRODUCT.fullmatch(value) or _ROUNDED.fullmatch(value) else value for value in values]


def _repeats(values: Sequence[str]) -> bool:
    given = [value for value in values if value]
    return len(set(given)) < len(given)


def _filled(values: Sequence[str], groups: Sequence[str]) -> list[str]:
    first = {group: value for group, value in zip(reversed(groups), reversed(values), strict=True) if group and value}
    return [value or first.get(group, "") for value, group in zip(values, groups, strict=True)]
