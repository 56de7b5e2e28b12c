import io
import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
import trimesh
from PIL import Image

from indexing.errors import InputError
from indexing.rooms.drawing.camera import Camera
from indexing.rooms.drawing.cards import SHIPPED_CARDS, card_name, room_card
from indexing.rooms.drawing.glb import room_glb
from indexing.rooms.drawing.mesh import solid
from indexing.rooms.drawing.raster import rasterise
from indexing.rooms.drawing.splat import draw_cloud
from indexing.rooms.furniture.furnish import furnish
from indexing.rooms.furniture.kit import SHAPES, shape_of
from indexing.rooms.gallery import open_rooms
from indexing.rooms.generated.kinds import generate_rooms
from indexing.rooms.identity import room_digest
from indexing.rooms.room import Room, RoomObject
from indexing.rooms.scans.cloud import to_cloud

BED = {"label": "Bed", "center": [0, 0, 0.5], "size": [2, 1.5, 1]}


def write_rooms(path, *records, **options):
    path.write_text("".join(f"{json.dumps(record)}\r\n\r\n" for record in records), **options)
    return path


def test_only_scene_id_and_objects_are_required(tmp_path):
    path = write_rooms(tmp_path / "r.jsonl", {"scene_id": "chambre é", "objects": [BED]}, encoding="utf-8-sig")
    assert open_rooms(path).rooms == (Room("chambre é", (RoomObject(0, "bed", (0, 0, 0.5), (2, 1.5, 1)),)),)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"objects": []}, "'scene_id' is missing"),
        ({"scene_id": "a", "objects": [BED]}, "used twice"),
        ({"scene_id": "b", "objects": [BED | {"size": [1, 2]}]}, "size must be a list of three numbers"),
        ({"scene_id": "b", "objects": [BED | {"center": [1, 2, float("nan")]}]}, "center must be"),
        ({"scene_id": "b", "objects": [BED | {"rgb": [300, 0, 0]}]}, "between 0 and 255"),
        ({"scene_id": "b", "objects": [BED | {"id": 1}, BED | {"id": 1}]}, "object id 1 is used twice"),
        ([1, 2], "expected a JSON object"),
    ],
)
def test_a_faulty_line_is_named(record, cause, tmp_path):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        open_rooms(write_rooms(tmp_path / "r.jsonl", {"scene_id": "a", "objects": [BED]}, record))


def write_scene(folder, labelled=True):
    folder.mkdir(parents=True)
    stem = f"{folder}/{folder.name}"
    box = trimesh.creation.box((2, 1, 0.5))
    box.visual.vertex_colors = (200, 10, 20, 255)
    box.export(f"{stem}_vh_clean_2.ply")
    box.export(f"{stem}_vh_clean_2.labels.ply")
    files = {".txt": "axisAlignment = 0 -1 0 3 1 0 0 0 0 0 1 0 0 0 0 1\nsceneType = Office\n"}
    if labelled:
        files["_vh_clean_2.0.010000.segs.json"] = json.dumps({"segIndices": [7] * 8})
        files[".aggregation.json"] = json.dumps({"segGroups": [{"objectId": 4, "segments": [7], "label": "desk"}]})
    for ending, content in files.items():
        (folder / f"{folder.name}{ending}").write_text(content)


def test_scannet_s_layout_gives_aligned_boxes_and_names_a_broken_scene(tmp_path, caplog):
    write_scene(tmp_path / "scans/scene0001_00")
    write_scene(tmp_path / "scans/scene0002_00")
    write_scene(tmp_path / "scans_test/scene0707_00", labelled=False)
    (tmp_path / "scans/scene0002_00/scene0002_00.aggregation.json").write_text("{")
    gallery = open_rooms(tmp_path)
    assert gallery.ids == ["scene0001_00", "scene0707_00"]
    assert gallery["scene0001_00"].objects == (RoomObject(4, "desk", (3, 0, 0), (1, 2, 0.5), (200, 10, 20)),)
    assert not gallery["scene0707_00"].objects
    assert [message.partition(":")[0] for message in caplog.messages] == ["Skipped scene0002_00"]


def test_a_real_scannet_scene_matches_its_published_boxes(shared):
    (room,) = open_rooms(shared / "data/rooms/scannet_raw")
    with (shared / "data/rooms/scannet_objects/objects.jsonl").open() as file:
        published = json.loads(file.readline())["objects"]
    assert [thing.label for thing in room.objects] == [thing["label"] for thing in published]
    for field in ("center", "size"):
        ours = [getattr(thing, field) for thing in room.objects]
        assert np.allclose(ours, [thing[field] for thing in published], atol=0.002)


def test_the_built_in_rooms_are_many_varied_and_repeatable():
    rooms = open_rooms().rooms
    assert len({room_digest(room) for room in rooms}) == len(rooms) >= 200
    assert len({frozenset(Counter(thing.label for thing in room.objects).items()) for room in rooms}) > 0.95 * len(
        rooms
    )
    assert generate_rooms.__wrapped__(0) == rooms != generate_rooms(1)


ESSENTIALS = {
    "Bedroom": {"bed"},
    "Bathroom": {"toilet", "sink"},
    "Kitchen": {"stove", "sink", "refrigerator"},
    "Living room": {"couch"},
    "Office": {"desk", "office chair"},
}


def test_the_built_in_rooms_are_plausibly_furnished():
    for room in open_rooms():
        assert {"door", *ESSENTIALS.get(room.scene_type, ())} <= {thing.label for thing in room.objects}, room.id
        assert all(shape_of(thing.label) for thing in room.objects)
        solids = [thing for thing in room.objects if thing.label not in ("wall", "rug", "pillow")]
        for one, other in combinations(solids, 2):
            gaps = np.abs(np.subtract(one.center, other.center)) - np.add(one.size, other.size) / 2
            assert gaps.max() > -0.01, (room.id, one.label, other.label)


def test_every_built_in_room_has_its_current_card_shipped():
    rooms = open_rooms().rooms
    assert {path.name for path in SHIPPED_CARDS.iterdir()} == set(map(card_name, rooms))
    shipped, drawn = (
        Image.open(io.BytesIO(room_card(rooms[0], folder))) for folder in (SHIPPED_CARDS, SHIPPED_CARDS / "-")
    )
    assert np.abs(np.asarray(shipped.convert("RGBa"), float) - np.asarray(drawn.convert("RGBa"))).mean() < 1


@pytest.mark.parametrize("size", [(1.2, 0.8, 0.9), (0, 0, 0)])
def test_every_shape_stays_in_its_box(size):
    for label in [*SHAPES.keys() - {"floor", "wall"}, "never heard of"]:
        mesh = furnish(Room("r", (RoomObject(0, label, (5, 5, 5), size, facing=2),))).mesh
        assert (np.abs(mesh.triangles[mesh.owners == 1] - 5) <= np.array(size) * 0.56 + 0.08).all(), label


def test_the_rasteriser_agrees_with_casting_rays():
    triangles = np.concatenate(
        [solid("box") * (9, 9, 0.1), solid("ball") + np.array([0, 0, 1])]
    )  # a floor under the eye
    camera = Camera(np.array([3.0, 1, 1.5]), np.array([0.0, 0, 1]), 70, 40, 30)
    pixels = np.stack([*np.meshgrid(range(40), range(30)), np.ones((30, 40))], -1).reshape(-1, 3)
    rays = pixels @ np.linalg.inv(camera.matrix).T
    shares = np.einsum("tij,rj->tri", np.linalg.inv((triangles - camera.eye).transpose(0, 2, 1)), rays)
    expected = np.where((shares >= 0).all(-1), shares.sum(-1), 0).max(0)
    assert 0.3 < (expected > 0).mean() < 0.9
    assert np.allclose(rasterise(triangles, camera)[1].ravel(), expected, atol=1e-4)


def test_a_sparse_surface_is_drawn_without_holes():
    cloud = to_cloud(np.random.default_rng(0).random((4000, 3)) * (4, 4, 0.001), None)
    middle, above = ((cloud.placement @ point)[:3] for point in ((2, 2, 0, 1), (3, 2.5, 4, 1)))
    camera = Camera(above, middle, 35, 224, 224)
    assert np.asarray(draw_cloud(cloud, camera))[..., 3].mean() > 0.995 * 255


def outline(room, ids):
    return trimesh.load_scene(io.BytesIO(room_glb(room, ids)), "glb").geometry


def test_the_3d_file_outlines_the_matched_object_with_y_up():
    room = next(room for room in open_rooms() if room.scene_type == "Bedroom")
    bed = next(thing for thing in room.objects if thing.label == "bed")
    (x, y, z), (width, depth, height) = bed.center, bed.size
    marked = outline(room, [bed.id])["matched"]
    assert marked.bounds.mean(0) == pytest.approx((x, z, -y), abs=0.01)
    assert marked.extents == pytest.approx((width, height, depth), abs=0.08)
    assert "matched" not in outline(room, [])


def test_an_outline_in_a_real_scan_surrounds_its_object(shared):
    (room,) = open_rooms(shared / "data/rooms/scannet_raw")
    parts = outline(room, [next(thing.id for thing in room.objects if thing.label == "bed")])
    (low, high), points = parts["matched"].bounds, parts["room"].vertices
    colours = parts["room"].visual.vertex_attributes["color"][((points > low) & (points < high)).all(1)]
    assert (colours[:, 2] > colours[:, 0]).mean() > 0.4  # the one blue thing in this flat
