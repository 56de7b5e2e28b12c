"""Tiny pretrained networks in transformers' layouts, and tiny data sets in the benchmarks'."""

import json

import numpy as np
import torch
from PIL import Image

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 60), "blue": (30, 60, 220), "yellow": (230, 220, 40)}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "is", "make", "it", "and", "not", *COLOURS, "[DEC]", "[ENC]"]
_LAYERS = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_VISION = _LAYERS | {"image_size": 32, "patch_size": 8, "initializer_range": 0.1}
_TEXT = _LAYERS | {"vocab_size": len(WORDS), "encoder_hidden_size": 16, "initializer_range": 0.1}


def save_blip(folder, version):
    import transformers

    torch.manual_seed(0)
    if version == 1:
        config = transformers.BlipConfig(
            text_config=_TEXT | {"bos_token_id": 2, "sep_token_id": 3}, vision_config=_VISION, image_text_hidden_size=8
        )
        model = transformers.BlipForImageTextRetrieval(config)
    else:
        qformer = _TEXT | {"use_qformer_text_input": True}
        config = transformers.Blip2Config(
            vision_config=_VISION, qformer_config=qformer, num_query_tokens=4, image_text_hidden_size=8
        )
        model = transformers.Blip2ForImageTextRetrieval(config)
        torch.nn.init.normal_(model.query_tokens)
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(WORDS) + "\n")
    return str(folder)


def save_transformers_clip(folder):
    import tokenizers
    import transformers

    words = [*WORDS, "<|startoftext|>", "<|endoftext|>"]
    ids = {word: number for number, word in enumerate(words)}
    text = _LAYERS | {"vocab_size": len(words), "bos_token_id": len(words) - 2, "eos_token_id": len(words) - 1}
    torch.manual_seed(0)
    config = transformers.CLIPConfig(text_config=text, vision_config=_VISION, projection_dim=8)
    transformers.CLIPModel(config).save_pretrained(folder)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<|startoftext|> $A <|endoftext|>", special_tokens=[(word, ids[word]) for word in words[-2:]]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32).save_pretrained(folder)
    return str(folder)


def save_bert(folder):
    import transformers

    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(**_TEXT)).save_pretrained(folder)
    _bert_tokenizer().save_pretrained(folder)
    return str(folder)


def save_chinese_clip(folder):
    import transformers

    torch.manual_seed(0)
    config = transformers.ChineseCLIPConfig(text_config=_TEXT, vision_config=_VISION, projection_dim=8)
    transformers.ChineseCLIPModel(config).save_pretrained(folder)
    _bert_tokenizer().save_pretrained(folder)
    size = {"height": 32, "width": 32}
    transformers.ChineseCLIPImageProcessor(size=size, do_center_crop=False).save_pretrained(folder)
    return str(folder)


def _bert_tokenizer():
    import transformers

    return transformers.BertTokenizer({word: number for number, word in enumerate(WORDS)}, mask_token="[ENC]")


def write_dataset(root, layout):
    """Four patterns in four colours. A triplet asks for the same pattern in the next colour."""
    names, colours = {}, list(COLOURS)
    for number, split in enumerate(("train", "val")):
        folder = root / ("images" if layout == "fashioniq" else split)
        folder.mkdir(parents=True, exist_ok=True)
        names[split] = [f"{split}-{pattern}-{colour}" for pattern in range(4) for colour in colours]
        for name in names[split]:
            _, pattern, colour = name.split("-")
            mask = np.random.default_rng([number, int(pattern)]).random((4, 4, 1)) < 0.7
            picture = Image.fromarray((mask * COLOURS[colour]).astype(np.uint8))
            picture.resize((48, 32), Image.Resampling.NEAREST).save(folder / f"{name}.png")
        triplets = _triplets(names[split], step=1)
        if layout == "fashioniq":
            _write(root / f"captions/cap.dress.{split}.json", [_fashioniq(*triplet) for triplet in triplets])
            _write(root / f"image_splits/split.dress.{split}.json", names[split])
        else:
            records = [_cirr(*triplet, row, names[split]) for row, triplet in enumerate(triplets)]
            _write(root / f"captions/cap.rc2.{split}.json", records)
            _write(root / f"image_splits/split.rc2.{split}.json", {n: f"./{split}/{n}.png" for n in names[split]})
    generated = _triplets(names["train"], step=2)[:8]
    if layout == "fashioniq":
        _write(root / "captions/cap.extend_clip.train.json", [_fashioniq(*triplet) for triplet in generated])
    else:
        records = [{"reference": r, "target_hard": t, "caption": texts, "pairid": 0} for r, t, texts in generated]
        _write(root / "captions/cap.rc2.train.extend_clip.json", records)
    return root


def _triplets(names, step):
    pairs = [(name, names[row // 4 * 4 + (row + step) % 4]) for row, name in enumerate(names)]
    return [(r, t, [f"is {t.split('-')[2]}", f"make it {t.split('-')[2]} not {r.split('-')[2]}"]) for r, t in pairs]


def _fashioniq(reference, target, texts):
    return {"candidate": reference, "target": target, "captions": texts}


def _cirr(reference, target, texts, row, names):
    members = list(dict.fromkeys([reference, target, *names]))[:6]
    record = {"pairid": row, "reference": reference, "target_hard": target, "caption": texts[1]}
    return record | {"img_set": {"id": row, "members": members}}


def _write(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))
