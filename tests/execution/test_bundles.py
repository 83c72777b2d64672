import numpy as np
import pytest

from dmc.execution.bundles import Bundler


def bundler_with(tasks, threads):
    bundler = Bundler()
    bundler.waiting.extend(range(tasks))
    bundler.threads = threads
    return bundler


@pytest.mark.parametrize(("tasks", "bundles"), [(100, 8), (6, 4), (3, 3)])
def test_each_thread_has_its_next_bundle_at_hand_until_near_the_end(tasks, bundles):
    assert len(list(bundler_with(tasks, threads=4).take())) == bundles


@pytest.mark.parametrize(("seconds", "sizes"), [(1e-4, range(50, 65)), (0.3, [1])])
def test_only_short_tasks_are_bundled(seconds, sizes):
    bundler = bundler_with(10_000, threads=1)
    for _ in range(20):
        for bundle in list(bundler.take()):
            bundler.finish(bundle, len(bundle), seconds * len(bundle))
    assert len(bundle) in sizes


@pytest.mark.parametrize("seed", range(5))
def test_every_task_is_done_once_though_bundles_come_back_unfinished(seed):
    rng = np.random.default_rng(seed)
    bundler, sent, done = bundler_with(1000, threads=6), [], []
    while sent := [*sent, *bundler.take()]:
        bundle = sent.pop(rng.integers(len(sent)))
        count = rng.integers(len(bundle) + 1)
        done += bundle[:count]
        bundler.finish(bundle, count, rng.exponential(0.01))
    assert sorted(done) == list(range(1000))
