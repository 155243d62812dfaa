from itertools import combinations

import naive_pls
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcmikit import search
from mcmikit.search import Archive, Problem, genetic, local

quick = settings(max_examples=60, deadline=None, derandomize=True)
points = st.lists(st.tuples(st.integers(0, 8), st.integers(-4, 8)), min_size=1, max_size=30)
SWARMS = [search.cmopso, search.mopso, search.nsga2]


def rugged(n_features, seed=0):
    """An objective with no PLS in it: how far the sum of a subset's vectors lies from a goal."""
    rng = np.random.default_rng(seed)
    vectors, goal = rng.normal(size=(n_features, 12)), 2 * rng.normal(size=12)
    return lambda rows: np.linalg.norm((rows @ vectors if rows.dtype == bool else vectors[rows].sum(1)) - goal, axis=1)


def archive_of(pairs, capacity=np.inf, width=8):
    sizes, errors = np.array(pairs).T
    return Archive.empty(width).merged(np.arange(width) < sizes[:, None], errors * 1.0, capacity=capacity)


@quick
@given(points, points)
def test_the_archive_is_the_front_of_all_it_was_given(first, second):
    other = archive_of(second)
    found = archive_of(first).merged(other.masks, other.errors)
    assert list(zip(found.sizes, found.errors, strict=True)) == naive_pls.front([p for p in first + second if p[0]])


def test_a_full_archive_thins_its_crowds_and_keeps_its_ends():
    front = archive_of([(1, 100), (30, 50), (60, 3), (61, 2), (62, 1), (63, 0)], capacity=4, width=63)
    assert front.sizes[[0, 1, -1]].tolist() == [1, 30, 63]
    assert len(front) == 4


def test_leaders_come_mostly_from_sparse_cells():
    front = archive_of([(1, 100), (61, 2), (62, 1), (63, 0)], width=63)
    sizes = front.leaders(4000, np.random.default_rng(0)).sum(axis=1)
    assert (sizes == 1).mean() == pytest.approx(0.75, abs=0.03)


@quick
@given(points)
def test_ranks_peel_off_one_front_after_another(pairs):
    found, left, rank = genetic.ranks(*np.array(pairs).T), set(pairs), 0
    while left:
        layer = set(naive_pls.front(left))
        assert {pair for pair, at in zip(pairs, found, strict=True) if at == rank} == layer
        left, rank = left - layer, rank + 1


def test_crowding_puts_the_ends_first_and_then_the_loneliest():
    order = genetic.fittest(np.array([1, 2, 3, 9, 5]), np.array([9.0, 8, 7, 1, 20]))
    assert order.tolist() == [0, 3, 2, 1, 4]


@quick
@given(points)
def test_hypervolume_counts_the_dominated_squares(pairs):
    squares = [any(s <= x and e <= y for s, e in pairs) for x in range(6) for y in range(-4, 6)]
    assert search.hypervolume(*np.array(pairs).T, reference=(6, 6)) == sum(squares)


def test_the_schedules_are_the_papers():
    t = np.linspace(0, 1, 7)
    np.testing.assert_allclose(search.CMOPSO.at(t), [0.55 * (t - 1) ** 2 + 0.4, 2.75 - 1.5 * t, 0.5 + 1.75 * t])
    np.testing.assert_allclose(search.MOPSO.at(t), [0.9 - 0.5 * t, [1.45] * 7, [2] * 7])


def test_a_move_draws_two_independent_uniform_pulls_and_keeps_its_limits():
    here, rng = np.zeros((5001, 3)), np.random.default_rng(0)
    positions, velocities = search.move(here, here + 1, here + 1, here - 1, 0.5, 3, 1, rng, 9, (-9, 9))
    assert (positions == velocities).all()
    assert [velocities.mean(), velocities.var()] == pytest.approx([0.5 + 1.5 - 0.5, (9 + 1) / 12], rel=0.03)
    positions, velocities = search.move(here + 0.5, here + 9, here, here, 1, 0, 0, rng)
    assert (np.unique(positions), np.unique(velocities)) == (1, pytest.approx(0.6))


@pytest.mark.parametrize("run", SWARMS)
def test_snapshots_tell_the_truth_and_the_front_only_improves(run):
    objective, computed = rugged(40), []
    problem = Problem(lambda rows: computed.extend(map(bytes, rows)) or objective(rows), 40)
    snapshots = list(run(problem, n_particles=30, n_iterations=60))
    for before, after in zip(snapshots, snapshots[1:], strict=False):
        assert after.errors == pytest.approx(np.where(after.sizes, objective(after.masks), np.inf))
        assert after.front.errors == pytest.approx(objective(after.front.masks))
        assert (after.front.error_at(before.front.sizes) <= before.front.errors).all()
    last = snapshots[-1]
    assert (last.iteration, last.progress, last.n_evaluations) == (60, 1, 1800)
    assert last.n_computed == len(computed) == len(set(computed))
    assert last.usage.sum() == pytest.approx(last.sizes.mean())
    assert last.front.error_at(6) < 0.8 * snapshots[0].front.error_at(6)


@pytest.mark.parametrize("run", [*SWARMS, search.polish])
@pytest.mark.parametrize(("n", "most", "keep"), [(1, None, []), (2, None, [0, 1]), (30, 1, []), (80, 6, [3, 7])])
def test_every_subset_respects_keep_and_max_features(run, n, most, keep):
    short = {"n_evaluations": 3000} if run is search.polish else {"n_iterations": 20}
    for snapshot in run(Problem(rugged(n), n, most, keep), **short):
        assert snapshot.masks[:, keep].all() and snapshot.sizes.max() <= (most or n)
    assert len(snapshot.front)


@pytest.mark.parametrize("run", SWARMS)
def test_the_seed_decides_the_run(run):
    first, again, other = (list(run(Problem(rugged(30), 30), n_iterations=5, random_state=s))[-1] for s in (1, 1, 2))
    assert (first.masks == again.masks).all() and (first.masks != other.masks).any()


@pytest.mark.parametrize("exhaustive", [0, local.EXHAUSTIVE])
@pytest.mark.parametrize("seed", range(3))
def test_polish_finds_the_true_front_with_or_without_trying_everything(monkeypatch, exhaustive, seed):
    monkeypatch.setattr(local, "EXHAUSTIVE", exhaustive)
    objective = rugged(16, seed)
    best = [objective(np.array(list(combinations(range(16), size)))).min() for size in range(1, 17)]
    snapshots = list(search.polish(Problem(objective, 16), n_evaluations=60_000))
    assert snapshots[-1].front.error_at(range(1, 17)) == pytest.approx(np.minimum.accumulate(best))
    assert [step.progress for step in snapshots] == sorted(step.progress for step in snapshots)


def test_polish_keeps_what_it_cannot_beat():
    needle = np.arange(70) < 60
    problem = Problem(lambda rows: np.ones(len(rows)), 70)
    *_, last = search.polish(problem, Archive.empty(70).merged(needle[None], np.zeros(1)), n_evaluations=2000)
    assert last.front.sizes.tolist() == [1, 60]
