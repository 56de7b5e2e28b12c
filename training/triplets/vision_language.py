"""Captions from a vision-language model: SmolVLM, LLaVA or any other that transformers can chat with."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from indexing.digests import digest_of
from indexing.errors import InputError, first_line
from indexing.hub import HubAddress, download
from indexing.images import load_image
from indexing.index import stored_features
from training.triplets.generation import Caption, Pool
from zoo.backbones.files import folder_identity
from zoo.compute import Compute
from zoo.records import BACKBONE_FILES

_CAPTION_BYTES = 512
_PREAMBLE = re.compile(
    r"^(?:The|This) image (?:is|shows|depicts|features) (?:(?:a (?:close-up |photo(?:graph)? |picture )+)?of )?"
)
_SIDE = 512  # larger pictures are decoded at a reduced scale


def describe(pool: Pool, name: str, words: int, batch_size: int, device: str | None) -> dict[int, Caption]:
    """Each batch is stored as it finishes, by the picture's content and the prompt."""
    captioner, gallery = _Captioner(name, words, Compute.choose(device).device), pool.gallery
    subjects = (pool.subjects.get(row, "image") for row in range(len(gallery)))
    prompts = [f"Briefly describe the {subject} in {words} words." for subject in subjects]

    def read(row: int) -> np.ndarray:
        request = np.empty(2, object)
        request[0], request[1] = load_image(gallery.locate(row), _SIDE), prompts[row]
        return request

    def encode(batch: np.ndarray) -> np.ndarray:
        return np.array([[text.encode()] for text in captioner(*batch.T.tolist())], f"S{_CAPTION_BYTES}")

    keys = [digest_of(content, prompt) for content, prompt in zip(gallery.digests, prompts, strict=True)]
    store = digest_of("captions", folder_identity(captioner.folder))
    stored, found = stored_features(store, keys, read, encode, batch_size=batch_size, label="Captioning")
    return {row: Caption(subject_of(stored[row, 0].decode(errors="ignore"))) for row in np.flatnonzero(found).tolist()}


def subject_of(reply: str) -> str:
    """Without "The image is a close-up of", which would end up in the middle of a template."""
    return _PREAMBLE.sub("", reply).removesuffix(".")


class _Captioner:
    def __init__(self, name: str, words: int, device: str) -> None:
        self.name, self.words, self.device = name, words, device
        self.folder = Path(name).expanduser()
        if not self.folder.is_dir():
            if name.count("/") != 1 or name.startswith((".", "/", "~")):
                raise InputError(f"no captioner {name!r}: give a folder, a Hub name such as OWNER/NAME, or vocabulary")
            self.folder = download(HubAddress.parse(f"hf://{name}"), (*BACKBONE_FILES, "*.jinja"))

    def __call__(self, images: Sequence[Image.Image], prompts: Sequence[str]) -> list[str]:
        processor, model = self._loaded
        chats = [[{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}] for text in prompts]
        texts = [processor.apply_chat_template(chat, add_generation_prompt=True) for chat in chats]
        inputs = processor(text=texts, images=[[image] for image in images], padding=True, return_tensors="pt")
        inputs = inputs.to(self.device, model.dtype)
        # Small models run on past the number of words that they are asked for.
        output = model.generate(**inputs, do_sample=False, max_new_tokens=2 * self.words + 8)
        replies = processor.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [_whole_sentences(" ".join(reply.split())) for reply in replies]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        """Only once a picture turns out to have no stored caption."""
        import transformers

        transformers.utils.logging.disable_progress_bar()
        dtype = torch.float32 if self.device == "cpu" else "auto"
        try:
            model = transformers.AutoModelForImageTextToText.from_pretrained(
                self.folder, dtype=dtype, trust_remote_code=False
            )
            processor = transformers.AutoProcessor.from_pretrained(self.folder, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot load {self.name} as a vision-language model: {first_line(error)[:200]}"
            ) from error
        if not getattr(processor, "chat_template", None):
            raise InputError(f"{self.name} has no chat template, so it cannot be asked for a caption")
        processor.tokenizer.padding_side = "left"
        if hasattr(processor.image_processor, "do_image_splitting"):  # 17 crops for a caption of ten words
            processor.image_processor.do_image_splitting = False
        return processor, model.to(self.device).eval()


def _whole_sentences(reply: str) -> str:
    """Without a last sentence that the limit on tokens cut off, unless that is all there is."""
    return reply if reply.endswith(".") or ". " not in reply else reply[: reply.rindex(". ") + 1]
