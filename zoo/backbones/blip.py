"""What the models built on BLIP and BLIP-2 share: their sizes, BERT's tokenizer, and a pretrained start."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tokenizers
import torch

from indexing.errors import InputError
from indexing.hub import HubAddress, download
from indexing.tables import read_text
from zoo.backbones.dual_encoder import Tokenizer
from zoo.backbones.files import backbone_folder
from zoo.backbones.transformers_clip import load_pretrained, model_type
from zoo.records import ModelRecord
from zoo.release import State

BERT = HubAddress("google-bert/bert-base-uncased")
_BERT_WORDS = 30522
_SIZES = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
_VISION_SIZES = (*_SIZES, "image_size", "patch_size")
_TEXT_SIZES = (*_SIZES, "vocab_size", "max_position_embeddings")


def bert_tokenizer(config: Mapping[str, Any], length: int) -> Tokenizer:
    """Uncased WordPiece, on the record's own `vocab` or else BERT's. Padding is masked, so it is trimmed."""
    if not (words := config.get("vocab")):
        if config["text"]["vocab_size"] < _BERT_WORDS:
            raise InputError("its vocabulary is not BERT's: list it as `vocab` in a config.json beside the weights")
        words = _read_words(download(BERT, ["vocab.txt"]) / "vocab.txt")
    ids = {word: number for number, word in enumerate(words)}
    native = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    native.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=True)
    native.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    return Tokenizer(lambda text: native.encode(text).ids, (ids["[CLS]"],), ids["[SEP]"], ids["[PAD]"], length, True)


def masked_ids(tokenizer: Tokenizer, texts: Sequence[str], device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids, and a mask of those that are not padding."""
    ids, ends = (torch.from_numpy(array).to(device) for array in tokenizer(texts))
    return ids, (torch.arange(ids.shape[1], device=device) <= ends[:, None]).long()


def start_from_backbone(record: ModelRecord, network: Any, text_config: str) -> tuple[ModelRecord, State]:
    """A record that names a transformers model becomes one that holds its sizes, so its checkpoints stand alone."""
    if record.backbone is None:
        return record, {}
    needed, name = network.config_class.model_type, record.backbone if isinstance(record.backbone, str) else ""
    if not name or model_type(folder := backbone_folder(name)) != needed:
        raise InputError(
            f"{record.architecture} needs a {needed} backbone in transformers' layout, not {name or 'a CLIP'}"
        )
    model = load_pretrained(network, folder)
    sizes = {
        "vision": {size: getattr(model.config.vision_config, size) for size in _VISION_SIZES},
        "text": {size: getattr(getattr(model.config, text_config), size) for size in _TEXT_SIZES},
        "projection_dim": model.config.image_text_hidden_size,
    }
    if hasattr(model, "query_tokens"):
        sizes["query_tokens"] = model.query_tokens.shape[1]
    if sizes["text"]["vocab_size"] < _BERT_WORDS and (folder / "vocab.txt").exists():
        sizes["vocab"] = _read_words(folder / "vocab.txt")
    state = {key: tensor for key, tensor in model.state_dict().items() if not key.startswith("itm_head.")}
    return replace(record, backbone=None, config={**record.config, **sizes}), state


def _read_words(path: Path) -> list[str]:
    return read_text(path).removesuffix("\n").split("\n")
