"""A published gallery: vectors, thumbnails and columns, which are searched without encoding anything.

rzoo-gallery.json           format version, credit, examples and encoders
items.parquet               a row for each item: the columns below, then the gallery's own
vectors/<fingerprint>.npy   row-aligned, a file for each gallery encoder
thumbnails/<n>.zip          <digest>.jpg, and order.txt with each row's digest
"""

FORMAT = 1
MANIFEST, ITEMS, VECTORS, THUMBNAILS = "rzoo-gallery.json", "items.parquet", "vectors", "thumbnails"
ID, THUMBNAIL_DIGEST, ORIGINAL_DIGEST, SHARD = "rzoo.id", "rzoo.thumbnail", "rzoo.original", "rzoo.shard"


def vectors_name(fingerprint: str) -> str:
    return f"{VECTORS}/{fingerprint}.npy"


def shard_name(number: int) -> str:
    return f"{THUMBNAILS}/{number:04}.zip"
