import errno
import json
import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image
from tiny_models import WORDS, write_dataset

from indexing.store import VectorStore
from training.triplets import generate, vision_language
from training.triplets.files import read_generated


def title(name):
    return Path(name).stem.replace("-", " ")


@pytest.fixture
def titles(shop, tmp_path):
    path = tmp_path / "titles.csv"
    path.write_text("image,title\n" + "".join(f"{file.name},{title(file)}\n" for file in sorted(shop.iterdir())))
    return path


@pytest.fixture
def command(rzoo_cli, tiny_sum, tmp_path):
    return lambda source, *options: rzoo_cli(
        "triplets", source, "--model", tiny_sum, "--out", tmp_path / "out", "--overwrite", *options
    )


def records(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(Path(outcome.out.strip()).read_text())


@pytest.fixture(scope="session")
def tiny_llava(tmp_path_factory):
    import tokenizers
    import transformers

    folder, words = tmp_path_factory.mktemp("llava"), [*WORDS, "<image>"]
    layers = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = transformers.LlamaConfig(**layers, vocab_size=len(words), pad_token_id=0, eos_token_id=None)
    vision = transformers.CLIPVisionConfig(**layers, image_size=32, patch_size=16)
    config = transformers.LlavaConfig(
        vision_config=vision, text_config=text, image_token_index=len(words) - 1, vision_feature_layer=-1
    )
    torch.manual_seed(0)
    transformers.LlavaForConditionalGeneration(config).save_pretrained(folder)
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "[UNK]"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.LlavaProcessor(
        transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32),
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=core, pad_token="[PAD]", extra_special_tokens={"image_token": "<image>"}
        ),
        patch_size=16,
        num_additional_image_tokens=1,
        vision_feature_select_strategy="default",
        chat_template="<image> {{ messages[0].content[1].text }}",
    ).save_pretrained(folder)
    return folder


def test_titles_fill_the_three_templates(command, shop, titles):
    found = records(command(shop, "--captions", titles, "--template", 0, "--template", 1, "--template", 2))
    assert sorted(one["candidate"] for one in found) == sorted(file.name for file in shop.iterdir())
    for one in found:
        old, new = title(one["candidate"]), title(one["target"])
        assert old != new and (one["caption1"], one["caption2"]) == (old, new)
        assert one["captions"] == [f"{new} instead of {old}", f"Unlike {old}, I want {new}", new]


def test_a_seed_repeats_and_keep_thins(command, shop, titles):
    first, again, other = (
        records(command(shop, "--captions", titles, "--window", "none", "--per-reference", 3, "--keep", 20, *seed))
        for seed in ((), (), ("--seed", 1))
    )
    assert len(first) == 20 and first == again != other


def test_copies_count_once_and_what_is_left_out_is_named(command, shop, titles, tmp_path):
    Image.open(shop / "red-hat.png").save(shop / "same pixels.bmp")
    Image.new("RGB", (8, 8), "pink").save(shop / "untitled.png")
    (shop / "broken.png").write_bytes(b"not a picture")
    outcome = command(shop, "--captions", titles)
    assert len(records(outcome)) == 12
    assert "broken.png" in outcome.err and "untitled.png" in outcome.err and "1 of 14" in outcome.err
    names, paths, places = json.loads((tmp_path / "out/optimized_images.json").read_text())
    assert len(names) == len(paths) == 13 and names[places["same pixels.bmp"]] == "red-hat.png"


def test_a_spreadsheet_s_table_gives_the_same_triplets(command, shop, titles, tmp_path):
    rows = [f'C:\\shop\\{file.name} ;"{title(file)}"' for file in sorted(shop.iterdir())]
    saved = tmp_path / "saved.CSV"
    saved.write_bytes("\r\n".join(["\ufeffSpring range;", ";", "File Name;Product Name", *rows, ";"]).encode())
    assert records(command(shop, "--captions", saved)) == records(command(shop, "--captions", titles))


def test_a_catalogue_s_own_titles_need_no_captioner(command, titles, tmp_path):
    outcome = command(titles, "--template", 2)
    found = read_generated(Path(outcome.out.strip()), tmp_path)
    assert len(found) == 12 and all(target.is_file() and texts == (title(target),) for _, target, texts in found)


@pytest.mark.parametrize("columns", [(), ("--column", "Shade", "--column", "article")])
def test_edits_name_the_one_difference(command, shop, titles, columns):
    if columns:
        rows = (f"{file.name},{title(file).replace(' ', ',')}\n" for file in shop.iterdir())
        titles.write_text("image,shade,article\n" + "".join(rows))
    found = records(command(shop, "--captions", titles, "--edits", *columns))
    assert len(found) == 2 * 12
    for one in found:
        before, after = (set(title(one[key]).split()) for key in ("candidate", "target"))
        (old,), (new,) = before - after, after - before
        assert all(new in text for text in one["captions"]) and one["captions"][0].endswith(old)


@pytest.mark.parametrize(
    ("layout", "file", "keys"),
    [
        ("fashioniq", "captions/cap.extend_mine.train.json", {"candidate", "target", "captions"}),
        (
            "cirr",
            "captions/cap.rc2.train.extend_mine.json",
            {"reference", "target_hard", "caption", "pairid", "img_set"},
        ),
    ],
)
def test_the_authors_files_go_in_and_come_out(rzoo_cli, tiny_sum, tmp_path, layout, file, keys):
    root = write_dataset(tmp_path / "data", layout)
    names = [path.stem for path in root.rglob("train-*.png")]
    captions = [{"image_id": name, "image_path": f"/theirs/{name}.png", "caption": title(name)} for name in names]
    (tmp_path / "captions.json").write_text(json.dumps(captions))
    options = "--captions", tmp_path / "captions.json", "--references", "annotated", "--window", "2:9", "--tag", "mine"
    outcome = rzoo_cli("triplets", root, "--dataset", layout, "--model", tiny_sum, *options)
    assert Path(outcome.out.strip()) == root / file and set(records(outcome)[0]) == keys | {"caption1", "caption2"}
    found = read_generated(root / file, root)
    assert len(found) == 16 and all(texts[0] == f"{title(t)} instead of {title(r)}" for r, t, texts in found)
    again = rzoo_cli("triplets", root, "--dataset", layout, "--model", tiny_sum, *options, "--seed", 1)
    assert again.status == 1 and "--overwrite" in again.err and read_generated(root / file, root) == found


def test_captioning_resumes_after_a_full_disk(command, shop, tiny_llava, empty_cache, monkeypatch):
    batches, caption, put = [], vision_language._Captioner.__call__, VectorStore.put

    def counted(self, images, prompts):
        batches.append(len(images))
        return caption(self, images, prompts)

    def put_until_full(self, keys, arrays):
        if len(batches) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        put(self, keys, arrays)

    monkeypatch.setattr(vision_language._Captioner, "__call__", counted)
    monkeypatch.setattr(VectorStore, "put", put_until_full)
    options = "--captioner", tiny_llava, "--batch-size", 5, "--words", 2, "--window", "none"
    stopped = command(shop, *options)
    assert stopped.status == 1 and "No space left" in stopped.err
    found = records(command(shop, *options))
    assert batches == [5, 5, 5, 2] and len(found) == 12 and set(found[0]["caption1"].split()) <= set(WORDS)
    assert records(command(shop, *options)) == found and len(batches) == 4


@pytest.mark.parametrize(("flags", "asked"), [((), "Rewrite this"), (("--restyle",), "Person: ")])
def test_a_language_model_rewords_and_resumes(command, shop, titles, empty_cache, monkeypatch, flags, asked):
    prompts = []

    class Shouter:
        name, calls = "shouter", 0

        def chat(self, chats, sampling):
            Shouter.calls += 1
            if Shouter.calls == 2:
                raise KeyboardInterrupt
            prompts.extend(chat[0]["content"] for chat in chats)
            return [f"Sure, here it is:\n{chat[0]['content'].rpartition(': ')[2].upper()}\nEnjoy!" for chat in chats]

    monkeypatch.setattr(generate, "open_language_model", lambda *_: Shouter())
    options = "--captions", titles, "--window", "none", "--per-reference", 4, "--llm", "shouter", *flags
    assert command(shop, *options).status == 130
    outcome = command(shop, *options)
    found, file = records(outcome), Path(outcome.out.strip())
    assert len(prompts) == len(found) == 48 and all(asked in prompt for prompt in prompts)
    assert file.name == "cap.extend_clip_llm.train.json"
    assert [texts for _, _, texts in read_generated(file, shop)] == [(one["captions"][0].upper(),) for one in found]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--window", "8:2"), "two rising ranks"),
        (("--window", "10000:20000"), "try fractions"),
        (("--template", 3), "0, 1 or 2"),
        (("--restyle",), "needs --llm"),
        (("--tag", "../up"), "a tag is"),
        (("--column", "shade"), "no column 'shade'"),
        (("--references", "annotated"), "--dataset"),
        (("--captioner", "vocabulary"), "not both"),
    ],
)
def test_bad_options_are_one_line(command, shop, titles, options, cause):
    outcome = command(shop, "--captions", titles, *options)
    assert outcome.status == 1 and cause in outcome.err.splitlines()[-1]


def test_too_few_pictures_and_unknown_captioners_are_refused(command, shop, tmp_path):
    assert "no captioner 'smol'" in command(shop, "--captioner", "smol").err
    assert "as a vision-language model" in command(shop, "--captioner", tmp_path).err
    (tmp_path / "one").mkdir()
    shutil.copy(shop / "red-hat.png", tmp_path / "one")
    assert "a pair takes 2" in command(tmp_path / "one").err
