import json
from dataclasses import dataclass, field

import pytest
import small_rooms
from local_servers import serving


@pytest.fixture(scope="session")
def room_data(tmp_path_factory):
    return small_rooms.write_datasets(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def relations():
    from zoo.model import load_model

    return load_model("relations.objects")


@pytest.fixture(scope="session")
def room_bert(tmp_path_factory):
    """A tiny random BERT that knows the words of the small data sets."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("room-bert")
    said = "there is a next to the door here . floor wall"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *said.split(), *small_rooms.THINGS]
    layers = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **layers)).save_pretrained(folder)
    transformers.BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def train_small(room_data, room_bert, tmp_path_factory):
    import rzoo

    def train(recipe, **settings):
        small = {"backbone": room_bert, "width": 32, "batch_size": 10, "lr": 0.01, "generated_rooms": 0}
        given = {"data": room_data, "out": tmp_path_factory.mktemp("run"), "sources": ["scanrefer"]}
        return rzoo.train(recipe, **small | given | settings)

    return train


@pytest.fixture(scope="session")
def small_ideal(train_small):
    """A run of the bundled recipe. Its first stage, a RoMa, is in `base`."""
    return train_small("ideal.objects", base_epochs=6, epochs=3, visits=10)


@dataclass
class ChatServer:
    """An OpenAI-compatible endpoint on loopback."""

    reply: object = "there is a door."
    status: int = 200
    requests: list = field(default_factory=list)
    keys: list = field(default_factory=list)
    name: str = ""

    def __call__(self, method, path, headers, body):
        assert (method, path) == ("POST", "/v1/chat/completions")
        self.requests.append(request := json.loads(body))
        self.keys.append(headers.get("Authorization"))
        text = self.reply(request["messages"]) if callable(self.reply) else self.reply
        return self.status, {}, {"choices": [{"message": {"content": text}}]}


@pytest.fixture
def chat_server(empty_cache):
    server = ChatServer()
    with serving(server) as url:
        server.name = f"{url}/v1#small"
        yield server
