import numpy as np
import pytest

from training.triplets.edits import Change, edit_pairs
from training.triplets.pairs import random_pairs, window_pairs
from training.triplets.rewrite import sentence_of
from training.triplets.templates import fill_templates
from training.triplets.vision_language import subject_of
from training.triplets.vocabulary import named_traits


@pytest.mark.parametrize(("window", "ranks"), [((10, 20), range(10, 20)), ((0.4, 0.5), range(120, 150))])
def test_targets_cover_the_window_and_stay_inside_it(window, ranks):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(300, 8))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pairs = window_pairs(vectors, np.arange(300), window, 3, random)
    rank_of = np.argsort(np.argsort(-vectors @ vectors.T))
    assert len({tuple(pair) for pair in pairs.tolist()}) == 900 and set(rank_of[*pairs.T]) == set(ranks)


def test_random_pairs_never_pair_a_picture_with_itself():
    pairs = random_pairs(3, np.arange(3), 5, np.random.default_rng(0))
    assert sorted(pairs.tolist()) == [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]]


def test_an_edit_takes_the_most_similar_picture_with_one_difference():
    traits = [
        {"colour": "red", "kind": "hat"},
        {"colour": "blue", "kind": "shirt"},
        {"colour": "red", "kind": "hat"},
        {"colour": "green"},
        {"colour": "blue", "kind": "hat"},
    ]
    angles = np.arange(5) / 10
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    assert list(edit_pairs(vectors, traits, np.array([0]), 1)) == [(0, 3, Change("colour", "red", "green"))]


def test_a_text_past_77_tokens_gives_way_to_the_target_s_caption():
    assert fill_templates("cat " * 80, "a {dog}", [0, 1]) == ("a {dog}", "a {dog}")
    assert fill_templates("cat " * 60, "a dog", [0])[0].startswith("a dog instead of cat")


def test_traits_are_read_from_a_title():
    traits = named_traits("Navy Blue Striped T-Shirts")
    assert traits == {"colour": "navy blue", "pattern": "striped", "kind": "a t-shirt"}


def test_a_reply_is_cut_to_its_sentence():
    assert sentence_of('Sure! Here it is:\n\n"is red"\nAnything else?') == "is red"


@pytest.mark.parametrize(
    "start", ["The image is of ", "The image shows ", "This image is a close-up photograph of ", ""]
)
def test_a_caption_loses_its_preamble(start):
    assert subject_of(f"{start}a pair of boots.") == "a pair of boots"
