import json

import numpy as np
import pytest
from PIL import Image

from indexing.errors import InputError
from zoo.checkpoint import save_model
from zoo.compute import Compute
from zoo.datasets import open_dataset
from zoo.evaluation.live import evaluate_model
from zoo.evaluation.metrics import score
from zoo.evaluation.rankings import rank_by_scores
from zoo.model import build_model
from zoo.records import ModelRecord


@pytest.fixture
def pic2word(tiny_backbone):
    return build_model(ModelRecord("pic2word.tiny", "pic2word", backbone=tiny_backbone), Compute())


@pytest.fixture
def imagenet_r(pictures, tmp_path):
    """Photo 0 is of class 7, which has two cartoons and a toy. Photo 1 is of class 8, which has only cartoons."""
    folder = pictures.rename(tmp_path / "imgnet")
    labels = [6007, 6008, 7, 7, 2007, *[8] * 7]
    (folder / "imgnet_targets.txt").write_text("".join(f"imgnet/{n}.png {label}\n" for n, label in enumerate(labels)))
    (folder / "imgnet_real_query.txt").write_text("imgnet/0.png 7\r\nimgnet/1.png 8\r\n\r\n")
    return tmp_path


def test_imagenet_r_counts_the_share_of_correct_images_and_zero_where_there_is_none(imagenet_r):
    dataset = open_dataset("imagenet-r", imagenet_r)
    ids = [f"{number}.png" for number in range(12)]
    rankings = rank_by_scores(dataset, ids, lambda rows: np.tile(-np.arange(12, dtype=np.float32), (len(rows), 1)))
    cartoon, toy = (1 + 5 / 7) / 2, 1 / 2
    assert score(dataset, rankings).metrics["R@10"] == pytest.approx(100 * (cartoon + toy) / 4, abs=0.01)


def test_imagenet_r_asks_in_the_papers_words(imagenet_r, pic2word, monkeypatch):
    asked, prompts = set(), pic2word.prompts
    monkeypatch.setattr(pic2word, "prompts", lambda texts, *rest: asked.update(texts) or prompts(texts, *rest))
    assert evaluate_model(pic2word, open_dataset("imagenet-r", imagenet_r)).metrics["R@50"] == pytest.approx(
        37.5, abs=0.01
    )
    assert asked == {"a cartoon of *", "a origami of *", "a toy of *", "a sculpture of *"}
    (imagenet_r / "imgnet/imgnet_targets.txt").write_text("imgnet/0.png cartoon\n")
    with pytest.raises(InputError, match="line 1"):
        open_dataset("imagenet-r", imagenet_r)


@pytest.fixture
def coco(tmp_path):
    """Photo 1: a triangular dog and a large sofa. Photo 2: a crowd, in run lengths. Photo 3: only a large sofa."""
    pytest.importorskip("pycocotools")
    folder = tmp_path / "coco"
    for name in ("val2017", "annotations"):
        (folder / name).mkdir(parents=True)
    for number in (1, 2, 3):
        Image.new("RGB", (64, 48), (0, 0, 60 * number)).save(folder / f"val2017/{number}.jpg")
    sofa = {"category_id": 2, "bbox": [0, 0, 60, 40], "segmentation": [[0, 0, 60, 0, 60, 40, 0, 40]]}
    runs = {"size": [48, 64], "counts": [0, 48 * 16, 48 * 48]}
    instances = {
        "images": [{"id": number, "file_name": f"{number}.jpg", "width": 64, "height": 48} for number in (1, 2, 3)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(("person", "dog", "sofa"))],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [8.5, 8, 32, 32], "segmentation": [[8, 8, 40, 8, 8, 40]]},
            {"image_id": 2, "category_id": 0, "bbox": [0, 0, 16, 48], "segmentation": runs},
            *({"image_id": number} | sofa for number in (1, 3)),
        ],
    }
    (folder / "annotations/instances_val2017.json").write_text(json.dumps(instances))
    return folder


def test_coco_queries_are_built_once_in_the_authors_files(coco, rzoo_cli):
    assert rzoo_cli("coco", coco.parent).out.startswith("2 queries")
    assert (coco / "coco_eval.csv").read_text().splitlines() == [
        "id,query_regions,query_class,classes",
        "1.jpg,8.5;8;40.5;40 ,dog,sofa",
        "2.jpg,0;0;16;48 ,person,",
    ]
    dataset = open_dataset("coco", coco)
    prompts = [triplet.prompt for triplet in dataset.triplets]
    assert prompts == ["a photo of * and dog and sofa", "a photo of * and person and"]
    images = dataset.require_images()
    dog = np.array(Image.open(images.locate(images.row(dataset.triplets[0].reference))))
    assert dog.shape == (224, 224, 3) and dog[30, 30, 0] < 30 and dog[200, 200].min() > 230
    assert "move it away" in rzoo_cli("coco", coco, "--seed", 1).err


def test_coco_is_scored_without_writing_into_its_folder(coco, rzoo_cli, pic2word, tmp_path):
    save_model(pic2word, tmp_path / "model")
    outcome = rzoo_cli("eval", "coco", coco, "--model", tmp_path / "model", "--json")
    (metrics,) = json.loads(outcome.out).values()
    assert metrics["R@5"] == 100 and metrics["R@1"] in (0, 50, 100) and not (coco / "coco_eval.csv").exists()
    (coco / "annotations/instances_val2017.json").write_text('{"images": []}')
    assert "not in COCO's format" in rzoo_cli("coco", coco).err
