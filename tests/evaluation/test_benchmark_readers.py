import json
from collections import Counter

import pytest
import small_benchmarks as small

from rzoo import InputError, open_dataset


@pytest.fixture
def official(shared):
    return shared / "data/images"


def sizes(dataset):
    return [len(gallery) for gallery in dataset.galleries.values()]


def test_fashioniq_has_its_published_counts(official):
    val = open_dataset("fashioniq", official / "fashioniq")
    assert Counter(triplet.category for triplet in val.triplets) == {"dress": 2017, "shirt": 2038, "toptee": 1961}
    assert sizes(val) == [3817, 6346, 5373]
    assert sizes(val.with_protocol(gallery="val")) == [2628, 3089, 2902]
    assert sum(not all(caption.strip() for caption in triplet.captions) for triplet in val.triplets) == 3
    train, test = (open_dataset("fashioniq", official / "fashioniq", split) for split in ("train", "test"))
    assert (len(train.triplets), sum(sizes(train)), len(train.ids)) == (18_000, 46_609, 45_429)
    assert len(test.triplets) == 6118 and not test.labelled


def test_cirr_has_its_published_counts(official):
    val, test = (open_dataset("cirr", official / "cirr", split) for split in ("val", "test1"))
    assert [(len(one.triplets), *sizes(one)) for one in (val, test)] == [(4181, 2297), (4148, 2315)]
    assert all(len(t.subset) == 5 and t.target in t.subset and t.reference not in t.subset for t in val.triplets)


def test_circo_has_its_published_counts(official):
    val, test = (open_dataset("circo", official / "circo", split) for split in ("val", "test"))
    assert (len(val.triplets), len(test.triplets), test.labelled) == (220, 800, False)
    records = json.loads((official / "circo/annotations/val.json").read_text())
    assert [list(map(int, triplet.targets)) for triplet in val.triplets] == [one["gt_img_ids"] for one in records]


def test_shoes_are_divided_by_the_lists_of_images(official):
    train, val = (open_dataset("shoes", official / "shoes", split) for split in ("train", "val"))
    assert (*sizes(train), *sizes(val)) == (10_000, 4658)
    assert (len(train.triplets), len(val.triplets)) == (8990, 1761)


def test_other_data_in_fashioniqs_layout_has_its_own_name_and_categories(official):
    myntra = open_dataset("fashioniq", official / "myntra")
    assert (str(myntra), len(myntra.triplets), myntra.protocol.reference) == ("myntra val", 1500, "removed")
    assert list(myntra.galleries) == ["accessories", "apparel", "footwear"]


def test_fashioniq_captions_and_protocols(tmp_path):
    dataset = open_dataset("fashioniq", small.fashioniq(tmp_path, size=6, images=True))
    assert str(dataset.protocol) == "original gallery, reference kept, captions joined"
    assert (dataset.triplets[4].id, dataset.triplets[4].text) == ("shirt-0", "is shirt 0 and longer")
    assert dataset.with_protocol(captions="reversed").triplets[4].text == " longer? and is shirt 0."
    assert dataset.with_protocol(gallery="val").galleries["shirt"] == ["s0", "s1", "s2"]
    assert len(dataset.images) == 18  # half of them PNG and half JPEG


def test_generated_triplets_beside_the_captions_are_no_category(tmp_path):
    small.write_json(small.fashioniq(tmp_path) / "captions/cap.extend_clip.val.json", [])
    assert tuple(open_dataset("fashioniq", tmp_path).galleries) == small.CATEGORIES


@pytest.mark.parametrize(("annotations", "pictures"), [("", "img_raw"), ("cirr", ""), ("", "")])
def test_cirr_in_each_arrangement(tmp_path, annotations, pictures):
    assert len(open_dataset("cirr", small.cirr(tmp_path, "val", annotations, pictures, size=18)).images) == 18


def test_shoes_pictures_are_found_in_their_folders(tmp_path):
    record = {"ReferenceImageName": "a.jpg", "ImageName": "b.jpg", "RelativeCaption": "is red"}
    small.write_json(tmp_path / "relative_captions_shoes.json", [record, record | {"ImageName": "trained.jpg"}])
    (tmp_path / "eval_im_names.txt").write_bytes(b"a.jpg\r\nb.jpg\r\n")
    small.write_images([tmp_path / "womens_clogs/0/a.jpg", tmp_path / "womens_flats/1/b.jpg"])
    dataset = open_dataset("shoes", tmp_path)
    assert [triplet.target for triplet in dataset.triplets] == ["b.jpg"] and len(dataset.images) == 2


def test_what_is_wrong_with_a_benchmark_is_named(tmp_path):
    root = small.fashioniq(tmp_path / "fiq")
    for arguments, cause in [
        (("fashion", root), "no data set 'fashion'; choose from"),
        (("fashioniq",), "needs ROOT"),
        (("fashioniq", tmp_path / "absent"), "no file or folder"),
        (("fashioniq", root, "dev"), "no split 'dev', only val"),
        (("circo", root), "has no annotations"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_dataset(*arguments)
    with pytest.raises(InputError, match="removed or kept, not 'gone'"):
        open_dataset("fashioniq", root, reference="gone")
    small.write_json(root / "captions/cap.shirt.val.json", [{"candidate": "s0", "captions": ["x"]}, {"target": "s1"}])
    with pytest.raises(InputError, match=r"cap.shirt.val.json, record 1: no key 'candidate'"):
        open_dataset("fashioniq", root)
