"""SPRC on transformers' BLIP-2. An image has a gallery vector for each query token, and scores by its best."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Self

import torch
import transformers
from torch import nn
from torch.nn.functional import normalize
from transformers.models.blip_2.modeling_blip_2 import Blip2TextEmbeddings

from zoo.backbones.blip import bert_tokenizer, masked_ids, start_from_backbone
from zoo.compute import Compute
from zoo.preprocess import Preprocess
from zoo.records import ModelRecord
from zoo.release import renamed
from zoo.token_model import TokenModel

_TEXT_TOKENS, _TEXT_WORDS = 32, 50
_FROM_TRANSFORMERS = {r"^(embeddings|qformer|text_projection)\.": r"reader.\1."}


def clean_text(text: str) -> str:
    return " ".join(re.sub(r'[.!"()*#:;~]', " ", text.lower()).split()[:_TEXT_WORDS])


class Reader(nn.Module):
    """The Q-Former with its text embeddings and projection: the part that SPN copies for its second pass."""

    def __init__(self, config: transformers.Blip2QFormerConfig, width: int) -> None:
        super().__init__()
        self.embeddings = Blip2TextEmbeddings(config)
        self.qformer = transformers.Blip2QFormerModel(config)
        self.text_projection = nn.Linear(config.hidden_size, width)

    def look(self, queries: torch.Tensor, image: torch.Tensor, text: Sequence[torch.Tensor] = ()) -> torch.Tensor:
        """The query tokens after attending to an image and, if given, to a text's ids and mask."""
        count = queries.shape[1]
        states, mask = self._joined(queries, *text) if text else (queries, None)
        return self.qformer(states, count, mask, image).last_hidden_state[:, :count]

    def read(self, prompts: torch.Tensor, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """A query from prompts followed by a text."""
        return self._summarise(*self._joined(prompts, ids, mask), at=prompts.shape[1])

    def read_as_words(self, prompts: torch.Tensor, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """A query from a text with prompts after its first token, where they take positions as words do."""
        words = self.embeddings.word_embeddings(ids)
        states = torch.cat([words[:, :1], prompts, words[:, 1:]], dim=1)
        states = states + self.embeddings.position_embeddings.weight[: states.shape[1]]
        return self._summarise(states, nn.functional.pad(mask, (prompts.shape[1], 0), value=1), at=0)

    def _joined(self, first: torch.Tensor, ids: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.embeddings(ids, query_embeds=first), nn.functional.pad(mask, (first.shape[1], 0), value=1)

    def _summarise(self, states: torch.Tensor, mask: torch.Tensor, at: int) -> torch.Tensor:
        # With no query positions, all of them take the text's feed-forward weights. Stock BLIP-2 differs here.
        return normalize(self.text_projection(self.qformer(states, 0, mask).last_hidden_state[:, at]), dim=-1)


class Sprc(TokenModel):
    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        record, pretrained = start_from_backbone(record, transformers.Blip2ForImageTextRetrieval, "qformer_config")
        super().__init__(record, compute)
        config = record.config
        vision = transformers.Blip2VisionConfig(**config["vision"])
        text = transformers.Blip2QFormerConfig(
            **config["text"], encoder_hidden_size=vision.hidden_size, use_qformer_text_input=True
        )
        self.vision_model = transformers.Blip2VisionModel(vision)
        self.vision_model.post_layernorm.eps = 1e-5  # LAVIS's own norm, after EVA's blocks with 1e-6
        self.reader = Reader(text, config["projection_dim"])
        self.query_reader: Reader | None = None
        self.vision_projection = nn.Linear(text.hidden_size, config["projection_dim"])
        shape = 1, config["query_tokens"], text.hidden_size
        self.query_tokens, self.prompt_tokens = (nn.Parameter(0.02 * torch.randn(shape)) for _ in range(2))
        self.preprocess = Preprocess(vision.image_size, target_pad=config.get("target_pad"))
        self.variant = f"{vision.num_attention_heads} and {text.num_attention_heads} heads"
        self.tokenizer = bert_tokenizer(config, _TEXT_TOKENS)
        if pretrained:
            fresh = {"prompt_tokens": self.prompt_tokens.detach()}
            self.load_own_state(renamed(pretrained, _FROM_TRANSFORMERS) | fresh, "The backbone")
        if config.get("untied"):
            self.untie()

    def untie(self) -> None:
        super().untie()
        self.query_reader = self.query_reader or deepcopy(self.reader)

    def train(self, mode: bool = True) -> Self:
        """Once untied, the first pass is frozen, and so has no dropout."""
        super().train(mode)
        self.reader.train(mode and self.query_reader is None)
        return self

    def image_weights(self) -> list[torch.Tensor]:
        return list(self.vision_model.parameters())

    def text_weights(self) -> list[torch.Tensor]:
        reader = self.query_reader or self.reader
        return [*reader.embeddings.parameters(), *reader.qformer.parameters()]

    def pool_weights(self) -> list[torch.Tensor]:
        return [self.query_tokens, *self.reader.parameters(), *self.vision_projection.parameters()]

    def image_tokens(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.vision_model(pixels).last_hidden_state

    def pool(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.vision_projection(self.reader.look(self.query_tokens.expand(tokens.shape[0], -1, -1), tokens))

    def token_ids(self, texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        return masked_ids(self.tokenizer, [clean_text(text) for text in texts], self.compute.device)

    def prompts(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        """The first pass. It depends on the text as well as on the image, so it cannot be kept per image."""
        return self.reader.look(self.query_tokens.expand(len(texts), -1, -1), references, self.token_ids(texts))

    def from_prompts(self, prompts: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        return (self.query_reader or self.reader).read(prompts, *self.token_ids(texts))

    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        return self.from_prompts(self.prompts(references, texts), texts)

    def from_texts(self, texts: Sequence[str]) -> torch.Tensor:
        """The text-only query that stage 1 trains, with learned prompts in place of a reference's."""
        return self.reader.read_as_words(self.prompt_tokens.expand(len(texts), -1, -1), *self.token_ids(texts))

    def fits(self, text: str) -> bool:
        return len(self.tokenizer.split(clean_text(text))) <= self.tokenizer.room
