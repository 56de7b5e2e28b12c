"""One known room, saved in many ways, must come back as the same upright cloud."""

import io
import json
import struct
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypcd4 import Encoding, PointCloud
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from indexing.errors import InputError
from indexing.rooms.furniture.furnish import furnish
from indexing.rooms.gallery import open_rooms
from indexing.rooms.identity import room_digest
from indexing.rooms.room import Room
from indexing.rooms.scans import meshes
from indexing.rooms.scans.cloud import read_scan, to_cloud

Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
MESH = furnish(next(room for room in open_rooms() if room.scene_type == "Bedroom")).see_through()
XYZ, _chosen = MESH.sample(6000)
RGB, NORMALS = MESH.colours[_chosen].round(), MESH.normals()[_chosen]
TABLE = np.c_[XYZ, RGB]
LABELS = np.random.default_rng(0).integers(0, 40, len(XYZ))
CLEAN = to_cloud(XYZ, RGB)


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr(meshes, "_SAMPLES", 8000)


def assert_same_room(cloud, metres=0.03, colour=3):
    distance, nearest = KDTree(CLEAN.xyz).query(cloud.xyz)
    assert np.median(distance) < metres
    assert np.ptp(cloud.xyz, axis=0) == pytest.approx(np.ptp(CLEAN.xyz, axis=0), rel=0.08)
    assert np.median(np.abs(cloud.rgb - CLEAN.rgb[nearest]).max(1)) < colour


def text(table, path, **options):
    np.savetxt(path, table, "%.4f", **options)


def ply(path, fields, colours):
    records = np.rec.fromarrays([*XYZ.T, *colours.T], [*((axis, "<f4") for axis in "xyz"), *fields])
    kinds = {"f": "float", "u": "ushort"}
    properties = "".join(f"property {kinds[records[name].dtype.kind]} {name}\n" for name in records.dtype.names)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(XYZ)}\n{properties}end_header\n"
    path.write_bytes(header.encode() + records.tobytes())


def ascii_pcd(path):
    fields = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\nWIDTH 6000\nHEIGHT 1\nPOINTS 6000"
    table = np.c_[XYZ, RGB @ (2**16, 2**8, 1)]
    np.savetxt(
        path, table, "%.4f  %.4f\t%.4f %d ", newline="\r\n", header=f"VERSION 0.7\n{fields}\nDATA ascii", comments=""
    )


def packed_pcd(path, encoding):
    packed = PointCloud.encode_rgb(RGB.astype(np.uint8))
    PointCloud.from_xyzrgb_points(np.c_[XYZ.astype(np.float32), packed]).save(path, encoding)


def spreadsheet(path):
    rows = "".join(";".join(f"{value:.4f}" for value in row).replace(".", ",") + "\r\n" for row in TABLE)
    path.write_text("X;Y;Z;R;G;B\r\n" + rows, encoding="utf-8-sig", newline="")


WRITERS = {
    "plain.npy": lambda path: np.save(path, TABLE),
    "transposed.npy": lambda path: np.save(path, TABLE.T),
    "unit-colours.npy": lambda path: np.save(path, np.c_[XYZ, RGB / 255].astype(np.float32)),
    "signed-colours.npy": lambda path: np.save(path, np.c_[XYZ, RGB / 127.5 - 1]),
    "normals-first.npy": lambda path: np.save(path, np.c_[XYZ, NORMALS, RGB / 255, LABELS]),
    "labels-last.npy": lambda path: np.save(path, np.c_[TABLE, LABELS, LABELS]),
    "y-up.npy": lambda path: np.save(path, np.c_[XYZ @ Y_UP, RGB]),
    "camera-frame.npy": lambda path: np.save(path, np.c_[XYZ @ Y_UP.T, RGB]),
    "millimetres.npy": lambda path: np.save(path, np.c_[XYZ * 1000, RGB].round().astype(np.int32)),
    "surveyed.npy": lambda path: np.save(path, np.c_[XYZ + np.array([5e5, 4e6, 300]), RGB]),
    "gaps.npy": lambda path: np.save(path, np.r_[TABLE, np.full((500, 6), np.nan), np.zeros((3000, 6))]),
    "named.npz": lambda path: np.savez(path, labels=LABELS, points=XYZ, colors=RGB.astype(np.uint8)),
    "unnamed.npz": lambda path: np.savez(path, TABLE),
    "plain.XYZ": lambda path: text(TABLE, path),
    "commas.xyz": lambda path: text(TABLE, path, delimiter=", ", header="A scan\n\nx,y,z,r,g,b", comments=""),
    "reordered.xyz": lambda path: text(np.c_[RGB, XYZ], path, header="Red Green Blue X Y Z", comments="//"),
    "labels-in-words.xyz": lambda path: text(TABLE, path, newline=" chair\n"),
    "spreadsheet.xyz": spreadsheet,
    "intensity.pts": lambda path: text(np.c_[XYZ, LABELS * 6, RGB], path, header="6000", comments=""),
    "binary.ply": lambda path: trimesh.PointCloud(XYZ, RGB.astype(np.uint8)).export(path),
    "ascii.ply": lambda path: trimesh.PointCloud(XYZ, RGB.astype(np.uint8)).export(path, encoding="ascii"),
    "float-colours.ply": lambda path: ply(path, [(name, "<f4") for name in "rgb"], RGB),
    "16-bit.ply": lambda path: ply(path, [(name, "<u2") for name in ("red", "green", "blue")], RGB * 257),
    "splats.ply": lambda path: ply(path, [(f"f_dc_{n}", "<f4") for n in range(3)], (RGB / 255 - 0.5) / 0.2821),
    "points.glb": lambda path: trimesh.PointCloud(XYZ @ Y_UP, RGB.astype(np.uint8)).export(path),
    "z-up.glb": lambda path: trimesh.PointCloud(XYZ, RGB.astype(np.uint8)).export(path),
    "points.obj": lambda path: path.write_text("".join(f"v {' '.join(map(str, row))}\n" for row in TABLE)),
    "ascii.pcd": ascii_pcd,
    "binary.pcd": lambda path: packed_pcd(path, Encoding.BINARY),
    "compressed.pcd": lambda path: packed_pcd(path, Encoding.BINARY_COMPRESSED),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_way_of_saving_points_gives_the_same_room(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert_same_room(read_scan(tmp_path / name))


@pytest.mark.parametrize("suffix", ["ply", "obj", "glb"])
def test_a_mesh_gives_the_same_room_as_its_points(suffix, tmp_path):
    vertices, colours = MESH.triangles.reshape(-1, 3), MESH.colours.repeat(3, axis=0).astype(np.uint8)
    faces = np.arange(len(vertices)).reshape(-1, 3)
    trimesh.Trimesh(vertices @ Y_UP, faces, vertex_colors=colours, process=False).export(tmp_path / f"room.{suffix}")
    assert_same_room(read_scan(tmp_path / f"room.{suffix}"), metres=0.1, colour=8)


def test_a_tilted_and_turned_scan_is_levelled():
    assert_same_room(to_cloud(Rotation.from_euler("xz", (0.15, 0.5)).apply(XYZ), RGB), metres=0.08, colour=8)


@settings(max_examples=12)
@given(scale=st.floats(-3, 4), reach=st.floats(3, 1e4))
def test_any_unit_and_far_strays_still_give_a_room_of_a_room_s_size(scale, reach):
    strays = np.random.default_rng(1).uniform(-reach, reach, (60, 3)) * 5
    cloud = to_cloud(np.r_[XYZ, strays] * 10**scale, None)
    extent = np.ptp(cloud.xyz, axis=0)
    assert 1.1 < extent[2] < 5.6
    assert extent / extent[2] == pytest.approx(np.ptp(XYZ, axis=0) / np.ptp(XYZ[:, 2]), rel=0.2)


def test_normals_alone_are_not_taken_for_colours(tmp_path):
    np.save(tmp_path / "room.npy", np.c_[XYZ, NORMALS])
    assert not read_scan(tmp_path / "room.npy").coloured


def textured_obj(folder, texture):
    (folder / "room.mtl").write_text(f"newmtl paint\nmap_Kd {texture}\n")
    corners = "v 0 0 0\nv 4 0 0\nv 4 3 0\nv 0 3 0\nv 0 0 2\nv 4 0 2\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    faces = "usemtl paint\nf 1/1 2/2 3/3 4/4\nf 1/1 5/4 6/3 2/2\n"
    (folder / "room.obj").write_text(f"mtllib room.mtl\n{corners}{faces}")
    return folder / "room.obj"


def paint(path, colour):
    picture = Image.new("RGB", (8, 8), colour)
    picture.putpixel((0, 0), (0, 0, 0))
    picture.save(path)


def test_a_texture_beside_an_obj_colours_it_and_is_part_of_its_identity(tmp_path):
    path = textured_obj(tmp_path, "paint.png")
    paint(tmp_path / "paint.png", (200, 30, 40))
    assert np.median(read_scan(path).rgb, axis=0).tolist() == [200, 30, 40]
    before = room_digest(Room("a", scan=path))
    paint(tmp_path / "paint.png", (20, 30, 240))
    assert room_digest(Room("a", scan=path)) != before


def test_a_texture_outside_the_scan_s_folder_is_not_read(tmp_path, caplog):
    (tmp_path / "scan").mkdir()
    paint(tmp_path / "paint.png", (200, 30, 40))
    assert not read_scan(textured_obj(tmp_path / "scan", "../paint.png")).coloured
    assert "paint.png, which is not in its folder" in caplog.text


def test_a_gltf_reads_no_buffer_outside_its_folder(tmp_path):
    (folder := tmp_path / "scan").mkdir()
    XYZ.astype("<f4").tofile(tmp_path / "points.bin")

    def gltf(uri):
        header = {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": uri, "byteLength": XYZ.size * 4}],
            "bufferViews": [{"buffer": 0, "byteLength": XYZ.size * 4}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": len(XYZ), "type": "VEC3"}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        }
        (folder / "room.gltf").write_text(json.dumps(header))
        return folder / "room.gltf"

    for uri in ("../points.bin", "%2E%2E/points.bin", str(tmp_path / "points.bin")):
        with pytest.raises(InputError, match=r"it needs .*points\.bin, which is not in its folder"):
            read_scan(gltf(uri))
    (tmp_path / "points.bin").rename(folder / "my points.bin")
    assert len(read_scan(gltf("my%20points.bin")).xyz) > 5000


def saved(array, **options):
    file = io.BytesIO()
    np.save(file, array, **options)
    return file.getvalue()


def glb(header):
    body = json.dumps(header).encode()
    return struct.pack("<4s4I", b"glTF", 2, 20 + len(body), len(body), 0x4E4F534A) + body


ASCII_PLY = trimesh.PointCloud(XYZ).export(file_type="ply", encoding="ascii")
FAULTS = {
    "empty.ply": (b"", "the file is empty"),
    "page.ply": (b"<html>Not found</html>", "no PLY header"),
    "cut.ply": (ASCII_PLY[: ASCII_PLY.index(b"\n", 90_000)], "cut short"),
    "vast.ply": (b"ply\nformat ascii 1.0\nelement vertex 9000000000\nend_header\n", "over the limit of 50,000,000"),
    "vast.pcd": (b"FIELDS x y z\nPOINTS 9000000000\nDATA binary\n", "over the limit"),
    "vast.glb": (glb({"accessors": [{"count": 10**10, "type": "VEC3"}]}), "over the limit"),
    "meshopt.glb": (glb({"extensionsRequired": ["EXT_meshopt_compression"]}), "EXT_meshopt_compression"),
    "cut.glb": (glb({"asset": {}})[:-3], "cut short"),
    "words.xyz": (b"not a scan\n", "lines of x, y and z"),
    "words.obj": (b"not a scan\n", "no points"),
    "few.xyz": (b"1 2 3\n4 5 6\n", "2 usable points"),
    "spot.npy": (saved(np.ones((500, 3))), "one spot"),
    "flat.npy": (saved(np.ones(500)), "shape (500,)"),
    "pickle.npy": (saved(np.array([{}]), allow_pickle=True), "not a readable NPY"),
    "words.npz": (b"not a scan", "not a readable NPZ"),
    "scan.bin": (b"1234", "a scan must be PLY"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_an_unreadable_scan_is_named_with_its_cause(name, tmp_path):
    content, cause = FAULTS[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as raised:
        read_scan(tmp_path / name, name)
    assert str(raised.value).startswith(f"{name}: ")
    assert cause in str(raised.value)
    assert "\n" not in str(raised.value)


CAPPED = """
import resource, sys
from pathlib import Path
from indexing.errors import InputError
from indexing.rooms.scans import meshes, pcd
from indexing.rooms.scans.cloud import read_scan

held = int(Path("/proc/self/status").read_text().partition("VmData:")[2].split()[0]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (held + 400 * 2**20,) * 2)
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        print(path.name, "read", len(read_scan(path, path.name, discs=5000).xyz) > 1000)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limits")
def test_under_a_memory_cap_a_vast_scan_is_read_and_those_over_a_limit_are_refused(tmp_path):
    def padded(name, header, body_bytes):
        with (tmp_path / name).open("wb") as file:  # a sparse file: zeros are missing points
            file.write(header + np.tile(XYZ, (40, 1)).astype("<f4").tobytes())
            file.truncate(len(header) + body_bytes)

    ply = b"ply\nformat binary_little_endian 1.0\nelement vertex %d\n%bend_header\n"
    axes = b"property float x\nproperty float y\nproperty float z\n"
    pcd = b"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 %d\nWIDTH %d\nHEIGHT 1\nPOINTS %d\nDATA %b\n"
    padded("a.ply", ply % (45_000_000, axes), 12 * 45_000_000)
    padded("b.ply", ply % (60_000_000, axes), 12 * 60_000_000)
    padded("c.pcd", pcd % (30, 40_000_000, 40_000_000, b"binary_compressed"), 10**6)
    padded("d.obj", b"v 1 2 3\n", 2 * 10**9 + 1)
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "a.ply read True",
        "b.ply: it has 60,000,000 points, over the limit of 50,000,000; thin it first",
        "c.pcd: it unpacks to over 2 GB, the limit for a scan; thin it first",
        "d.obj: it is over the limit of 2 GB",
    ]


def test_real_scans_in_every_format_stand_upright(shared, monkeypatch, caplog):
    monkeypatch.setattr(meshes, "_SAMPLES", 60_000)
    gallery = open_rooms(shared / "data/rooms/scans")
    assert len(gallery) == 13
    assert "sunrgbd_000017.bin" in caplog.text
    for room in gallery:
        cloud = read_scan(room.scan, discs=30_000)
        assert cloud.coloured == (room.scan.stem not in ("votenet_sunrgbd", "pcl_room_scan1"))
        if room.scan.stem != "open3d_fragment":  # in a camera's frame, and without a floor
            up = cloud.placement[2, :3] / np.linalg.norm(cloud.placement[2, :3])
            assert up[1 if room.scan.suffix in (".glb", ".obj") else 2] > 0.9, room.id
