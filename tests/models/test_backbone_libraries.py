"""A backbone gives what its own library gives."""

import json
from dataclasses import replace

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from tiny_models import WORDS, save_bert, save_blip, save_chinese_clip, save_transformers_clip
from torch.nn.functional import normalize

from indexing.errors import InputError
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.model import build_model, load_model
from zoo.records import ModelRecord
from zoo.registry import records

EXACT = Compute(exact=True)
TEXTS = ["is red", "make it blue and not green " * 5, "is red", "make it yellow and not red and not blue"]
PIXELS = np.random.default_rng(0).normal(size=(4, 3, 32, 32)).astype(np.float32)


def assert_close(found, expected):
    torch.testing.assert_close(torch.as_tensor(found), expected, atol=1e-5, rtol=1e-4)


def save_open_clip(folder, tiny_clip, **text):
    config = tiny_clip | {"text_cfg": tiny_clip["text_cfg"] | text}
    torch.manual_seed(0)
    network = open_clip.CustomTextCLIP(**config).eval()
    save_file(network.state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config | {"custom_text": True}}))
    return network


@pytest.mark.parametrize("tuned", [(), ("image", "text")])
@pytest.mark.parametrize(
    "text",
    [
        {},
        {"no_causal_mask": True},
        {"no_causal_mask": True, "pool_type": "last", "proj_bias": True},
        {"no_causal_mask": True, "pool_type": "first"},
        {"embed_cls": True},
    ],
)
@torch.no_grad()
def test_open_clip_variants(tmp_path, tiny_clip, text, tuned):
    network = save_open_clip(tmp_path, tiny_clip, **text)
    backbone = Backbone(str(tmp_path), EXACT, tuned).eval()
    assert_close(backbone.encode_texts(TEXTS), network.encode_text(open_clip.tokenize(TEXTS)))
    assert_close(backbone.images.encode(PIXELS), network.encode_image(torch.from_numpy(PIXELS)))


def test_open_clip_with_one_of_transformers_text_models(tmp_path, tiny_clip):
    bert = save_bert(tmp_path / "bert")
    text = {"hf_model_name": bert, "hf_tokenizer_name": bert, "hf_pooler_type": "mean_pooler", "hf_proj_type": "linear"}
    network, tokenizer = save_open_clip(tmp_path, tiny_clip, **text), open_clip.tokenizer.HFTokenizer(bert)
    tokenizer.save_pretrained(tmp_path)
    backbone = Backbone(str(tmp_path), EXACT, ["text"]).eval()
    assert_close(found := backbone.encode_texts(TEXTS), network.encode_text(tokenizer(TEXTS)))
    found.sum().backward()
    assert backbone.network.token_table.weight.grad[WORDS.index("red")].any()
    with pytest.raises(InputError, match="inside the text tower"):
        build_model(ModelRecord("tgcir.tiny", "tgcir", backbone=str(tmp_path)), EXACT).from_texts(TEXTS)


@torch.no_grad()
def test_another_of_transformers_dual_encoders(tmp_path, pictures):
    folder = save_chinese_clip(tmp_path)
    network, processor = (
        transformers.AutoModel.from_pretrained(folder),
        transformers.AutoProcessor.from_pretrained(folder),
    )
    image, backbone = Image.open(pictures / "0.png"), Backbone(folder, EXACT)
    inputs = processor(text=TEXTS, images=[image], padding=True, return_tensors="pt")
    expected = network(**inputs)
    assert_close(normalize(backbone.encode_texts(TEXTS)), expected.text_embeds)
    found = normalize(torch.from_numpy(backbone.images.encode(backbone.images.read(image)[None])))
    torch.testing.assert_close(found, expected.image_embeds, atol=5e-3, rtol=0)


def test_a_model_that_is_no_dual_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a CLIP-like pair"):
        Backbone(save_bert(tmp_path), EXACT)


def test_a_text_tower_that_would_be_run_wrongly_is_refused(tiny_backbone, monkeypatch):
    monkeypatch.setattr(open_clip.CLIP, "encode_text", lambda self, ids, normalize: torch.ones(len(ids), 16))
    with pytest.raises(InputError, match="pads or pools"):
        Backbone(tiny_backbone, EXACT, ["text"])


@torch.no_grad()
def test_bge_vl_is_the_raw_sum_of_a_transformers_clip_and_runs_no_remote_code(tmp_path, pictures):
    folder = save_transformers_clip(tmp_path)
    network = transformers.CLIPModel.from_pretrained(folder)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"auto_map": {"AutoModel": "remote.CLIPModel"}}))
    (tmp_path / "remote.py").write_text("raise SystemExit('remote code ran')")
    model = load_model(replace(records()["bge-vl.base"], backbone=folder), "cpu", exact=True)

    images = [Image.open(pictures / f"{number}.png") for number in range(4)]
    pixels = transformers.CLIPImageProcessorPil.from_pretrained(folder)(images, return_tensors="pt").pixel_values
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json", pad_token="[PAD]")
    tokens = tokenizer(TEXTS, padding=True, return_tensors="pt")
    text = network.get_text_features(tokens.input_ids, tokens.attention_mask).pooler_output
    encoder = model.gallery_encoder
    references = torch.from_numpy(encoder.encode(np.stack([encoder.read(image) for image in images])))
    assert_close(model.compose(references, TEXTS), normalize(network.get_image_features(pixels).pooler_output + text))

    tokens = build_model(ModelRecord("tgcir.tiny", "tgcir", backbone=folder), EXACT).image_tokens(pixels)
    assert tokens.shape == (4, 12, 8)


@pytest.mark.parametrize(("architecture", "version"), [("blip4cir", 1), ("sprc", 2)])
@torch.no_grad()
def test_blip_models_start_from_transformers_checkpoints(tmp_path, architecture, version):
    folder = save_blip(tmp_path, version)
    model = build_model(ModelRecord("tiny", architecture, backbone=folder), EXACT).eval()
    pixels, (ids, mask) = torch.from_numpy(PIXELS), model.token_ids(TEXTS)
    gallery = normalize(model.gallery_features(pixels), dim=-1)
    if version == 1:
        ids[:, 0] = model.tokenizer.start[0]
        network = transformers.BlipForImageTextRetrieval.from_pretrained(folder)
        found, expected = gallery @ model.from_texts(TEXTS).T, network(ids, pixels, False, mask).itm_score
    else:
        network = transformers.Blip2ForImageTextRetrieval.from_pretrained(folder)
        found, expected = gallery, network(pixels, ids, mask).image_embeds
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)  # the authors' norms have another eps
    assert model.record.backbone is None
