"""Prompts with room for pseudo-words. They are placed by position, since SigLIP's tokeniser drops the `*`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import normalize

from indexing.errors import InputError
from zoo.backbones.backbone import Backbone
from zoo.backbones.dual_encoder import Tokenizer

PLAIN_PROMPT = "a photo of *"
COMPOSING_PROMPT = "a photo of * , {text}"
_ROWS_OF_ONE_LENGTH = 8


@dataclass(frozen=True)
class Prompt:
    """The tokens on either side of the pseudo-words."""

    before: list[int]
    after: list[int]

    @staticmethod
    def of(tokenizer: Tokenizer, template: str, text: str = "") -> "Prompt":
        """The template's first `*` stands for the image. A `*` in the text is only text."""
        before, star, after = template.partition("*")
        if not star:
            raise InputError(f"the prompt {template!r} needs a * where the image goes")
        # A word in front, since SentencePiece spells the first word of a text differently.
        following = tokenizer.split(f"a {after.replace('{text}', text)}")[len(tokenizer.split("a")) :]
        return Prompt(tokenizer.split(before.replace("{text}", text)), following)

    def __len__(self) -> int:
        return len(self.before) + len(self.after)


def spliced(backbone: Backbone, prompts: Sequence[Prompt], words: torch.Tensor) -> tuple[torch.Tensor, np.ndarray]:
    """Token embeddings with each row's pseudo-words [rows, count, width] in place, and where each row is read."""
    tokenizer, count = backbone.tokenizer, words.shape[1]
    fronts = [prompt.before[: tokenizer.room - count] for prompt in prompts]
    ids, ends = tokenizer.frame(
        [[*front, *[tokenizer.pad] * count, *prompt.after] for front, prompt in zip(fronts, prompts, strict=True)]
    )
    slots = torch.tensor([len(tokenizer.start) + len(front) for front in fronts])[:, None] + torch.arange(count)
    embeddings = backbone.embed(ids)
    places = slots.to(words.device)[:, :, None].expand_as(words)
    return embeddings.scatter(1, places, words.to(embeddings.dtype)), ends


def prompt_features(backbone: Backbone, prompts: Sequence[Prompt], words: torch.Tensor) -> torch.Tensor:
    """Unit text features. On a CPU, a causal tower reads prompts of like length together, to spare their padding."""
    step = _ROWS_OF_ONE_LENGTH if backbone.tokenizer.causal and words.device.type == "cpu" else len(prompts)
    order = torch.tensor([len(prompt) for prompt in prompts]).argsort(stable=True)
    features = [
        backbone.encode_embeddings(*spliced(backbone, [prompts[row] for row in rows], words[rows]))
        for rows in order.split(step)
    ]
    return normalize(torch.cat(features).float()[order.argsort()], dim=-1)
