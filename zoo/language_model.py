"""Batched chat with a language model: a local transformers model, or an OpenAI-compatible endpoint."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from indexing.cache import cache_dir, cached_json
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.hub import HubAddress, download

Chat = Sequence[dict[str, str]]  # messages, each with "role" and "content"
API_KEY_VARIABLE = "RZOO_LLM_API_KEY"  # not OPENAI_API_KEY, which must never go to just any address
_MODEL_FILES = ("*.json", "*.safetensors", "*.model", "*.txt", "*.jinja")


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.7  # 0 decodes greedily
    top_p: float = 0.8
    top_k: int = 0  # 0 is off. This and the next are for local models: the OpenAI API has no such fields
    repetition_penalty: float = 1.2
    max_new_tokens: int = 512
    seed: int = 0


class LanguageModel(Protocol):
    name: str

    def chat(self, chats: Sequence[Chat], sampling: Sampling) -> list[str]:
        """One reply a chat. A failure raises; it is never returned as text."""


def open_language_model(name: str, device: str | None = None) -> LanguageModel:
    """A Hub name or folder, or an endpoint with its model after a '#': `http://localhost:8000/v1#Qwen/Qwen2.5-7B`."""
    if name.startswith(("http://", "https://")):
        return Endpoint(name)
    return LocalModel(name, device)


def user_message(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


class Recorded:
    """Keeps a model's replies in the cache, so that a long run resumes and repeats exactly. Not for visitors' text."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.name = model, model.name

    def chat(self, chats: Sequence[Chat], sampling: Sampling) -> list[str]:
        key = digest_of(self.name, [list(chat) for chat in chats], asdict(sampling))
        return cached_json(cache_dir("replies") / f"{key}.json", lambda: self.model.chat(chats, sampling))


class Endpoint:
    def __init__(self, name: str, connections: int = 8, timeout: float = 120) -> None:
        import httpx

        url, _, self.model = name.partition("#")
        if not self.model:
            raise InputError("name the endpoint's model after a '#', as in http://localhost:8000/v1#MODEL")
        key = os.environ.get(API_KEY_VARIABLE)
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InputError(f"the language model's address is not a URL: {error}") from error
        self.name, self.connections = f"{self.model} at {address.netloc.decode()}", connections
        self.client = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=timeout
        )

    def chat(self, chats: Sequence[Chat], sampling: Sampling) -> list[str]:
        with ThreadPoolExecutor(self.connections) as pool:
            return list(pool.map(lambda chat: self._complete(chat, sampling), chats))

    def _complete(self, chat: Chat, sampling: Sampling) -> str:
        import httpx

        request = {
            "model": self.model,
            "messages": list(chat),
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.max_new_tokens,
            "seed": sampling.seed,
        }
        where = f"the language model at {self.client.base_url.host}"
        try:
            response = self.client.post("chat/completions", json=request)
        except httpx.HTTPError as error:
            raise InputError(f"{where} cannot be reached: {error}") from error
        if not response.is_success:
            hint = f"; set {API_KEY_VARIABLE}" if response.status_code == 401 else ""
            raise InputError(f"{where} answered {response.status_code} {response.reason_phrase}{hint}")
        try:
            return response.json()["choices"][0]["message"]["content"].strip()
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{where} did not answer with a chat completion") from error


def _model_folder(name: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    return download(HubAddress.parse(f"hf://{name.removeprefix('hf://')}"), _MODEL_FILES)


class LocalModel:
    """A causal or encoder-decoder model. One without a chat template gets the messages as plain paragraphs."""

    def __init__(self, name: str, device: str | None = None, batch_size: int = 16) -> None:
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

        self.name, self.batch_size = name, batch_size
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        folder = _model_folder(name)
        try:
            self.causal = not AutoConfig.from_pretrained(folder).is_encoder_decoder
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side="left" if self.causal else "right")
            loader: Any = AutoModelForCausalLM if self.causal else AutoModelForSeq2SeqLM
            model = loader.from_pretrained(folder, dtype=torch.float32 if self.device.type == "cpu" else "auto")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the language model {name}: {str(error).splitlines()[0]}") from error
        self.model = model.to(self.device).eval()
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._lock = threading.Lock()  # sampling draws on torch's global generator

    def chat(self, chats: Sequence[Chat], sampling: Sampling) -> list[str]:
        import torch

        prompts = [self._prompt(chat) for chat in chats]
        with self._lock, torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.manual_seed(sampling.seed)
            batches = (prompts[start : start + self.batch_size] for start in range(0, len(prompts), self.batch_size))
            return [reply for batch in batches for reply in self._generate(batch, sampling)]

    def _prompt(self, chat: Chat) -> str:
        if self.tokenizer.chat_template:
            return self.tokenizer.apply_chat_template(list(chat), tokenize=False, add_generation_prompt=True)
        return "\n\n".join(message["content"] for message in chat)

    def _generate(self, prompts: list[str], sampling: Sampling) -> list[str]:
        inputs = self.tokenizer(
            prompts, return_tensors="pt", padding=True, add_special_tokens=not self.tokenizer.chat_template
        ).to(self.device)
        draw = (
            {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": sampling.top_k}
            if sampling.temperature > 0
            else {}
        )
        output = self.model.generate(
            **inputs,
            **draw,
            do_sample=bool(draw),
            repetition_penalty=sampling.repetition_penalty,
            max_new_tokens=sampling.max_new_tokens,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        new_tokens = output[:, inputs["input_ids"].shape[1] :] if self.causal else output
        return [reply.strip() for reply in self.tokenizer.batch_decode(new_tokens, skip_special_tokens=True)]
