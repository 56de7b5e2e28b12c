import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from indexing.errors import InputError
from indexing.images import load_image

COLOURS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
PICTURE = Image.fromarray(COLOURS).resize((64, 48), Image.Resampling.NEAREST)


def corners(image):
    assert image.mode == "RGB"
    return np.asarray(image.resize((2, 2), Image.Resampling.NEAREST)).astype(int)


@pytest.mark.parametrize(
    ("name", "kind", "mode"),
    [
        ("a.JPG", "JPEG", "RGB"),
        ("cmyk.jpg", "JPEG", "CMYK"),
        ("palette.png", "PNG", "P"),
        ("a.gif", "GIF", "P"),
        ("a.webp", "WEBP", "RGB"),
        ("a.avif", "AVIF", "RGB"),
        ("a.tif", "TIFF", "RGBA"),
        ("really-a-png.jpg", "PNG", "RGB"),
        ("写真 ü 😀.bmp", "BMP", "RGB"),
    ],
)
def test_every_format_gives_the_same_picture(tmp_path, name, kind, mode):
    PICTURE.convert(mode).save(tmp_path / name, kind)
    assert np.abs(corners(load_image(tmp_path / name)) - COLOURS).max() < 12


def test_heic():
    assert np.abs(corners(load_image(Path(__file__).with_name("four-colours.heic"))) - COLOURS).max() < 12


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("min_side", [None, 12])
def test_exif_rotation_is_applied_once(tmp_path, kind, min_side):
    exif = Image.Exif()
    exif[0x0112] = 6
    options = {"subsampling": "4:4:4"} if kind in ("JPEG", "AVIF") else {}
    PICTURE.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned", kind, exif=exif, **options)
    loaded = load_image(tmp_path / "turned", min_side)
    assert loaded.width > loaded.height >= (min_side or 48)
    assert np.abs(corners(loaded) - COLOURS).max() < 30


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")])
def test_transparency_becomes_white(tmp_path, mode, kind):
    drawing = Image.new("RGBA", (32, 32))
    drawing.paste((0, 0, 0, 255), (0, 0, 16, 32))
    drawing.convert(mode).save(tmp_path / "drawing", kind)
    assert np.abs(corners(load_image(tmp_path / "drawing"))[0, :, 0] - [0, 255]).max() < 4


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_keep_their_range(tmp_path, kind):
    Image.fromarray((np.arange(256, dtype=np.uint16) * 257)[None]).save(tmp_path / "ramp", kind)
    assert np.asarray(load_image(tmp_path / "ramp"))[0, :, 0].tolist() == list(range(256))


def truncated():
    Image.effect_noise((200, 200), 60).save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()[:2000]


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>", "not an image"), (truncated(), "truncated")])
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, data, cause):
    (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(InputError, match=rf"bad\.jpg: .*{cause}"):
        load_image(tmp_path / "bad.jpg")


def png_claiming(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")
    )


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA caps memory only on Linux")
def test_limits_hold_under_a_memory_cap(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "phone.jpg")
    (tmp_path / "large.png").write_bytes(png_claiming(20_000, 20_000))
    (tmp_path / "huge.png").write_bytes(png_claiming(90_000, 90_000))
    with (tmp_path / "heavy.jpg").open("wb") as file:
        file.truncate(2**30)
    program = """
import resource, sys
from pathlib import Path
from indexing.images import InputError, load_image
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
for name in sys.argv[1:]:
    try:
        print(load_image(Path(name), 336).getpixel((0, 0)))
    except InputError as error:
        print(error)
"""
    command = [sys.executable, "-c", program, "phone.jpg", "large.png", "huge.png", "heavy.jpg"]
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}  # each of its threads reserves memory
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=one_thread)
    assert finished.stderr == ""
    assert finished.stdout.splitlines() == [
        "(90, 90, 90)",
        "large.png: over the limit of 260 megapixels",
        "huge.png: over the limit of 260 megapixels",
        "heavy.jpg: 1024 MB is over the limit of 200 MB",
    ]
