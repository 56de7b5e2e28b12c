"""The one image loader, for uploads, galleries and training."""

import io
import warnings
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from indexing.errors import InputError, first_line

MAX_FILE_BYTES = 200 * 2**20
MAX_PIXELS = 260_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".webp", ".avif", ".heic", ".heif", ".bmp", ".tif", ".tiff"}
    | {".ppm", ".pgm", ".jp2"}
)
# Named, so that a file never reaches a decoder that starts another program (EPS).
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF", "BMP", "TIFF", "PPM", "JPEG2000")
_SRGB = ImageCms.createProfile("sRGB")

pi_heif.register_heif_opener(thumbnails=False)
# Pillow's default refuses 200-megapixel phone photos. It warns past this value and raises past twice it.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def load_image(source: Path | Image.Image, min_side: int | None = None) -> Image.Image:
    """An upright 8-bit RGB image on white. A large one may come back reduced, with both sides at least `min_side`."""
    if isinstance(source, Image.Image):
        return _as_seen(source, min_side)
    try:
        if (size := source.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"{size / 2**20:.0f} MB is over the limit of {MAX_FILE_BYTES // 2**20} MB")
        if size == 0:
            raise InputError("the file is empty")
        with Image.open(source, formats=_FORMATS) as image:
            if min_side:
                image.draft(None, (min_side, min_side))  # JPEG decodes at 1/2 to 1/8 scale for far less work
            return _as_seen(image, min_side)
    except Image.DecompressionBombError:
        cause = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    except UnidentifiedImageError:
        cause = "not an image in a supported format (JPEG, PNG, GIF, WebP, AVIF, HEIC, BMP, TIFF)"
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # each decoder has its own
        cause = getattr(error, "strerror", None) or first_line(error)
    raise InputError(f"{source}: {cause}")


def looks_like_image(path: Path) -> bool:
    """Whether a file's first bytes are an image's, whatever its name."""
    try:
        Image.open(path, formats=_FORMATS).close()
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
    return True


def _as_seen(image: Image.Image, min_side: int | None) -> Image.Image:
    image.load()
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_eight_bits(ImageOps.exif_transpose(image))
    if image.has_transparency_data:
        image = image.convert("RGBA") if image.mode != "RGBA" else image
    elif image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if min_side and (factor := min(image.size) // min_side) > 1:
        image = image.reduce(factor)
    image = ImageOps.exif_transpose(image)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if image.mode == "CMYK" and profile:  # the plain formula is far off for print profiles
        try:
            return ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode="RGB") or image
        except ImageCms.PyCMSError as error:
            raise InputError(f"its colour profile is damaged ({error})") from error
    return image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow clips deep greys at 255, which turns most of a 16-bit picture white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    brightest = float(values.max())
    ranges = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535)
    white = next((top for top in ranges if brightest <= top), brightest)
    return Image.fromarray(np.rint(values.clip(0) * (255 / white)).astype(np.uint8))
