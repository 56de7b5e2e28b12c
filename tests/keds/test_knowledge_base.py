import json
import tarfile

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from indexing.errors import InputError
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.methods.keds import neighbours
from zoo.methods.keds.building import pictures_of, with_other_images
from zoo.methods.keds.knowledge import KnowledgeBase, Lookup


@pytest.fixture
def build(rzoo_cli, tiny_backbone, tmp_path):
    def call(*arguments, out="base"):
        outcome = rzoo_cli("knowledge", *arguments, "--backbone", tiny_backbone, "--out", tmp_path / out)
        return outcome if outcome.status else KnowledgeBase.load(tmp_path / out)

    return call


def write_shards(pairs, folder):
    folder.mkdir()
    for shard in range(2):
        with tarfile.open(folder / f"{shard:05}.tar", "w") as archive:
            for number in range(shard, 12, 2):
                for suffix in ("png", "txt"):
                    archive.add(pairs / f"{number}.{suffix}", f"{number:09}.{suffix}")
    return folder


def by_caption(base):
    order = np.argsort(base.captions)
    return np.hstack([base.images[order], base.texts[order]]).astype(float)


def test_a_folder_a_table_and_shards_give_the_same_rows(build, pairs, tmp_path, tiny_backbone):
    rows = [f"pictures\\{number}.png;{(pairs / f'{number}.txt').read_text()}" for number in range(12)]
    (tmp_path / "pairs.csv").write_text("\r\n".join(["File_Name;Caption", *rows]), encoding="utf-8-sig")
    folder, *others = (
        build(source, out=f"base-{number}")
        for number, source in enumerate([pairs, tmp_path / "pairs.csv", write_shards(pairs, tmp_path / "shards")])
    )
    for other in others:
        np.testing.assert_array_equal(by_caption(other), by_caption(folder))
        assert pictures_of(other)[0].rows_with(folder.digests[0])
    backbone, row = Backbone(tiny_backbone), folder.captions.index((pairs / "7.txt").read_text())
    image = backbone.images.encode(backbone.images.read(pairs / "7.png")[None])[0]
    np.testing.assert_allclose(folder.images[row], image, atol=0.02)
    np.testing.assert_allclose(folder.texts[row], backbone.encode_texts([folder.captions[row]])[0], atol=0.02)
    assert str(tmp_path) not in (tmp_path / "base-0/knowledge.json").read_text()


def test_what_is_left_out_is_named_and_rows_stay_aligned(rzoo_cli, pairs, tiny_backbone, tmp_path):
    lost = {(pairs / f"{number}.txt").read_text() for number in (3, 5)}
    (pairs / "3.txt").unlink()
    (pairs / "5.png").write_bytes(b"no picture")
    outcome = rzoo_cli("knowledge", pairs, "--backbone", tiny_backbone, "--out", tmp_path / "base")
    base = KnowledgeBase.load(tmp_path / "base")
    assert "3.png" in outcome.err and "5.png" in outcome.err
    assert len(base) == len(base.texts) == len(base.captions) == 10 and not lost & set(base.captions)


def test_a_second_encoder_is_read_padded_for_rows_that_the_backbone_finds(build, pairs, tiny_dino):
    plain, base = build(pairs, "--rows", 9, out="plain"), build(pairs, "--rows", 9, "--encoder", tiny_dino)
    lookup = Lookup(base, Compute())
    rows = lookup.find(torch.tensor(plain.images[4:5]), 3)
    images, _ = lookup.features(*rows)
    assert len(base) == 9 and rows[0][0, 0] == 4 and images.shape == (1, 3, 16) and not images[..., 8:].any()
    torch.testing.assert_close(images[0, 0, :8], normalize(torch.tensor(base.other_images[4]).float(), dim=0))
    np.testing.assert_array_equal(with_other_images(plain, str(tiny_dino), Compute()).other_images, base.other_images)


def test_bad_sources_are_named(build, pictures, tmp_path):
    (tmp_path / "links.csv").write_text("image,caption\nhttps://example.invalid/1.jpg,a dog\n")
    (tmp_path / "cut.tar").write_bytes(b"no archive")
    causes = {pictures: "has no captions", "links.csv": "download them", "cut.tar": "not a whole", "no": "no file"}
    for source, cause in causes.items():
        assert cause in build(tmp_path / source).err
    assert "already exists" in build(pictures, out="pictures").err


def test_a_damaged_newer_or_foreign_knowledge_base_is_refused(build, pairs, tmp_path, tiny_clip):
    base, folder = build(pairs), tmp_path / "base"
    with pytest.raises(InputError, match="another backbone"):
        base.check_fits(Backbone(tiny_clip))
    np.save(folder / "texts.npy", np.zeros((3, 16)))
    with pytest.raises(InputError, match="damaged"):
        KnowledgeBase.load(folder)
    (folder / "knowledge.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="99"):
        KnowledgeBase.load(folder)


def test_the_int8_scan_finds_the_exact_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "INT8_FROM", 1000)
    random = torch.Generator().manual_seed(0)
    rows, queries = (torch.randn(count, 64, generator=random) + 0.5 for count in (10_001, 20))
    rows[:, 3] += 6  # an outlying column, as CLIP has
    expected = (queries @ normalize(rows).T).topk(16).indices
    for exact in (True, False):
        found = neighbours.Neighbours(rows.numpy(), exact=exact).nearest(queries, 16)
        assert torch.equal(found.sort().values, expected.sort().values)
