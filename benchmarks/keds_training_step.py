"""A training step on the text tower of CLIP ViT-L/14: ours beside the original procedure, with the same loss.

The original pads every prompt to 77 positions, searches for neighbours at each step, and forms every key and value.
Weights and features are random. Dropout is off on both sides, so that the losses can be compared.
"""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
import open_clip
import torch
from harness import scratch_folder, seconds
from torch.nn.functional import cross_entropy, normalize, scaled_dot_product_attention

from training.keds.corpus import Corpus
from training.keds.settings import KedsSettings
from training.keds.subjects import Parsed
from training.keds.tasks import AlignmentTask, Captions, ContrastiveTask
from training.task import Batch
from zoo.compute import Compute
from zoo.methods.keds.knowledge import KnowledgeBase
from zoo.methods.keds.neighbours import Neighbours
from zoo.model import build_model
from zoo.records import ModelRecord

WIDTH, STAR = 768, 265
BATCH = 512 if torch.cuda.is_available() else 16  # the paper's, where it fits
ROWS = 50_000  # a tenth of the paper's, which makes the original's searches cheaper
WORDS = ["sits", "on", "a", "bench", "in", "the", "park", "with", "red", "hat", "at", "night"]
RANDOM = np.random.default_rng(0)
COMPUTE = Compute.choose()
DEVICE = COMPUTE.device


def remainders(count: int) -> list[Parsed]:
    """9 tokens on average."""
    return [Parsed("", " ".join(RANDOM.choice(WORDS, RANDOM.integers(3, 16)))) for _ in range(count)]


class Original:
    def __init__(self, model: torch.nn.Module, images: torch.Tensor, base: KnowledgeBase) -> None:
        self.model, self.clip, self.images = model, model.backbone.network.model, images.to(DEVICE)
        self.image_rows, self.text_rows = (
            normalize(torch.tensor(rows, device=DEVICE)) for rows in (base.images, base.texts)
        )
        self.tokenizer = open_clip.tokenizer.SimpleTokenizer()

    def words(self) -> torch.Tensor:
        if hasattr(self.model, "mapper"):
            return self.model.mapper(self.images)[:, None]
        (stream,) = self.model.streams.values()
        word, words = stream.mapper(self.images), []
        for stack, rows in ((stream.image_stack, self.image_rows), (stream.caption_stack, self.text_rows)):
            query, neighbours = word[:, None], stream.mapper(rows[(self.images @ rows.T).topk(16).indices])
            for layer in stack.cross_layers:
                parts = layer.to_q(query), layer.to_k(neighbours), layer.to_v(neighbours)
                heads = scaled_dot_product_attention(*(part.unflatten(2, (8, 64)).transpose(1, 2) for part in parts))
                query = layer.to_out(heads.transpose(1, 2).flatten(2))
            words.append(query)
        return torch.cat([*words, word[:, None]], dim=1)

    def read(self, words: torch.Tensor, endings: list[str]) -> torch.Tensor:
        prompts = [f"a photo of {'* ' * words.shape[1]}{ending}" for ending in endings]
        ids, clip = self.tokenizer(prompts).to(DEVICE), self.clip
        embeddings = clip.token_embedding(ids).masked_scatter((ids == STAR)[:, :, None], words)
        states = clip.ln_final(clip.transformer(embeddings + clip.positional_embedding, attn_mask=clip.attn_mask))
        return normalize(states[torch.arange(len(ids)), ids.argmax(dim=1)] @ clip.text_projection)

    def contrastive_loss(self) -> torch.Tensor:
        logits = self.clip.logit_scale.exp() * normalize(self.images) @ self.read(self.words(), [""] * BATCH).T
        labels = torch.arange(BATCH, device=DEVICE)
        return (cross_entropy(logits, labels) + cross_entropy(logits.T, labels)) / 2

    def alignment_loss(self, own: Captions, others: Captions) -> torch.Tensor:
        words, targets = self.words(), normalize(torch.tensor(own.features.rows, device=DEVICE))
        loss = 1 - (self.read(words, [parsed.remainder for parsed in own.parsed]) * targets).sum(dim=1).mean()
        for rows in (targets @ self.text_rows.T).topk(2).indices.T:
            found = self.read(words, [others.parsed[row].remainder for row in rows.tolist()])
            loss = loss + 0.25 * (1 - (found * self.text_rows[rows]).sum(dim=1).mean())
        return loss


def compare(title: str, model: torch.nn.Module, theirs: Callable, ours: Callable) -> None:
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=0.0, fused=True)
    losses = {}

    def step(loss_of: Callable) -> None:
        loss = loss_of()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        losses[loss_of] = loss.item()  # which waits for a GPU to finish

    turns = [(seconds(step, theirs), seconds(step, ours)) for _ in range(2)]
    slow, fast = np.min(turns, axis=0)
    expected, found = losses[theirs], losses[ours]
    print(
        f"{title}: {slow:.3f} s against {fast:.3f} s, {slow / fast:.1f}x; loss {expected:.5f} and {found:.5f}",
        flush=True,
    )
    if abs(expected - found) > 1e-4:
        raise SystemExit("the losses differ")


def main() -> None:
    torch.manual_seed(0)
    unused = {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8}  # training reads stored image features
    backbone = open_clip.get_model_config("ViT-L-14-quickgelu") | {"vision_cfg": unused}
    base, images = KnowledgeBase(*torch.randn(2, ROWS, WIDTH).numpy()), torch.randn(BATCH, WIDTH)
    pic2word = build_model(ModelRecord("pic2word", "pic2word", backbone=backbone), COMPUTE).eval()
    keds = build_model(ModelRecord("keds", "keds", backbone=backbone, config={"streams": ["text"]}), COMPUTE).eval()
    keds.use(base)
    batch = Batch(np.arange(BATCH), np.zeros(BATCH))
    print(f"One step of {BATCH} samples: the original against ours")
    for title, model in (("Pic2Word", pic2word), ("KEDs' image stream", keds)):
        corpus, original = Corpus(model.backbone, images.numpy(), []), Original(model, images, base)
        compare(title, model, original.contrastive_loss, partial(ContrastiveTask(model, corpus), batch))
    own = Captions(remainders(BATCH), Neighbours(torch.randn(BATCH, WIDTH).numpy(), DEVICE))
    others = Captions(remainders(ROWS), keds.lookup.texts)
    task = AlignmentTask(keds, corpus, own, others, KedsSettings())
    compare("KEDs' text stream", keds, partial(original.alignment_loss, own, others), partial(task, batch))


if __name__ == "__main__":
    with scratch_folder() as scratch:
        os.environ["RZOO_CACHE"] = str(scratch)
        main()
