"""The fast forms of the papers' formulas against plain ones."""

import math

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from torch.nn.functional import normalize

from training.rooms import losses
from zoo.methods.ideal.fusion import chain_ends, enclosing_ball, fuse
from zoo.methods.ideal.router import affinity_entropy, density
from zoo.methods.roma.pooling import DualAttention, GeneralisedPooling


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.fixture
def pairs():
    torch.manual_seed(0)
    return normalize(torch.randn(5, 8), dim=1), normalize(torch.randn(5, 8), dim=1), ~torch.eye(5, dtype=torch.bool)


OFF_DIAGONAL = [(i, j) for i in range(5) for j in range(5) if i != j]


def test_entropy_gives_the_known_values():
    assert affinity_entropy(np.array([0.5, 0.45, 0.4]), np.ones(3)) == pytest.approx(0.8324, abs=1e-4)
    assert affinity_entropy(np.linspace(0.3, 0.5, 20), np.ones(20)) == pytest.approx(2.4816, abs=1e-4)


def test_entropy_picks_rooms_by_raw_score_and_then_divides_by_the_root_of_density():
    entropy = affinity_entropy(np.array([0.8, 0.4, 0.3]), np.array([4, 1, 0.01]), k=2)
    assert entropy == pytest.approx(math.log(2), abs=1e-6)


def test_density_is_one_over_the_mean_distance_to_the_nearest_others():
    vectors = unit(np.random.default_rng(0).normal(size=(30, 6)))
    nearest = np.sort(np.linalg.norm(vectors[:, None] - vectors, axis=2))[:, 1:21]
    np.testing.assert_allclose(density(vectors), 1 / nearest.mean(1))
    assert np.isfinite([*density(vectors[[0, 0, 0]]), *density(vectors[:1])]).all()


@pytest.mark.parametrize("count", [1, 2, 3, 6, 12])
def test_the_enclosing_ball_is_the_smallest(count):
    points = unit(np.random.default_rng(count).normal(size=(count, 5)) + 1)
    inside = {"type": "ineq", "fun": lambda x: x[-1] - np.square(points - x[:-1]).sum(1)}
    best = minimize(lambda x: x[-1], np.append(points.mean(0), 4), constraints=inside, tol=1e-12)
    centre, radius = enclosing_ball(points)
    assert radius**2 == pytest.approx(best.x[-1], abs=1e-6)
    np.testing.assert_allclose(centre, best.x[:-1], atol=1e-3)


def test_an_answer_to_a_probe_blends_and_any_other_starts_a_chain():
    query, a, b, c = np.eye(4)
    ends = chain_ends(np.stack([a, b, c]), [True, False, True], query, 0.75)
    np.testing.assert_allclose(ends, unit(np.stack([0.75 * a + 0.25 * query, 0.75 * c + 0.25 * b])))


def test_fusion_leans_from_the_centre_of_the_ball_to_the_answers_well_inside():
    a, b, query = np.eye(3)
    inner = unit(a + 0.7 * b)
    np.testing.assert_allclose(fuse(np.stack([a, b, inner]), [False] * 3, query), unit((a + b) / 2 + inner))
    np.testing.assert_allclose(fuse(np.stack([a, b]), [False] * 2, query), unit(a + b))


def test_dual_attention_is_two_softmaxes_over_tokens():
    torch.manual_seed(0)
    pool, tokens = DualAttention(8), 3 * torch.randn(9, 8)
    plain = [((pool.token(z) / 8).softmax(0) * pool.feature(z).softmax(0) * z).sum(0) for z in tokens.split([2, 7])]
    torch.testing.assert_close(pool(tokens, torch.tensor([2, 7])), normalize(torch.stack(plain), dim=1))


def test_generalised_pooling_ignores_order_and_padding():
    torch.manual_seed(0)
    pool, tokens = GeneralisedPooling(8), torch.randn(9, 8)
    weights = pool.rank_weights(torch.ones(1, 3, dtype=torch.bool))[0]
    plain = normalize((weights * tokens[:3].sort(0, descending=True).values).sum(0), dim=0)
    torch.testing.assert_close(pool(tokens[[2, 0, 1, *range(3, 9)]], torch.tensor([3, 6]))[0], plain)


def test_the_robust_loss_counts_negatives_only(pairs):
    rooms, texts, negatives = pairs
    both = (rooms @ texts.T / 0.15).softmax(1), (texts @ rooms.T / 0.15).softmax(1)
    plain = sum(-5 * (1 - p[at]) ** 0.2 * torch.log(1 - p[at]) for p in both for at in OFF_DIAGONAL) / 4
    torch.testing.assert_close(losses.robust_negative_loss(rooms, texts, negatives, 0.15), plain)


def test_the_hinge_loss_sums_or_takes_the_hardest(pairs):
    rooms, texts, negatives = pairs
    scores = rooms @ texts.T
    rows = [[max(0, 0.2 + s[i, j] - s[i, i]) for j in range(5) if j != i] for s in (scores, scores.T) for i in range(5)]
    torch.testing.assert_close(losses.hinge_loss(rooms, texts, negatives, False), sum(map(sum, rows)))
    torch.testing.assert_close(losses.hinge_loss(rooms, texts, negatives, True), sum(map(max, rows)))


def test_iat_pulls_texts_to_their_room_and_pushes_them_from_other_texts(pairs):
    rooms, texts, negatives = pairs
    p, q, t = ((a @ b.T / 0.15).softmax(1) for a, b in ((rooms, texts), (texts, rooms), (texts, texts)))
    pull = -(p.diagonal().log() + q.diagonal().log()).sum() / 2
    push = -sum(math.exp(-5 * max(0, t[at] - 0.05)) * torch.log(1 - t[at]) for at in OFF_DIAGONAL)
    torch.testing.assert_close(losses.discriminability_loss(rooms, texts, negatives, 0.15), pull)
    torch.testing.assert_close(losses.diversity_loss(texts, negatives, 0.15), push)
    assert losses.diversity_loss(texts, torch.zeros_like(negatives), 0.15) == 0  # all of one room
