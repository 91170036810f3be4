"""Threads that share a kernel's tasks, however many there are and whichever of them fails."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import mdscli
from mdscli.native.jit import kernel
from mdscli.native.threads import increment, new_counters, run_together, single_threaded_blas, wait_for

CLAIMED, FINISHED = 0, 1
NEVER = -1


@kernel
def running_total(counters, totals, failing_task):
    """Each task needs the result of the one before it."""
    task = increment(counters[0], CLAIMED)
    while task < len(totals):
        wait_for(counters[0], FINISHED, task)
        if task == failing_task:
            raise ValueError
        totals[task] = totals[task - 1] + task if task else 0
        increment(counters[0], FINISHED)
        task = increment(counters[0], CLAIMED)


@kernel
def wait_until_finished(counters, count):
    wait_for(counters, FINISHED, count)


@pytest.mark.parametrize("threads", [1, 2, 16, 64])
def test_tasks_wait_for_each_other(threads):
    totals = np.zeros(300, np.int64)
    run_together(running_total, threads, (new_counters(2),), totals, NEVER)
    np.testing.assert_array_equal(totals, np.arange(300).cumsum())


@pytest.mark.timeout(60, method="thread")  # a thread that spins in a kernel hears no signal
def test_a_failure_ends_the_waits_of_the_others():
    all_started = threading.Barrier(8)
    leader = threading.get_ident()

    def work(counters, totals):
        all_started.wait()
        if threading.get_ident() == leader:
            wait_until_finished(counters[0], len(totals))
        else:
            running_total(counters, totals, 100)

    with pytest.raises(RuntimeError, match="running_total"):
        run_together(work, 8, (new_counters(2),), np.zeros(300, np.int64))


@pytest.mark.parametrize("options", [{}, {"pivots": 50}], ids=["dense", "sparse"])
def test_far_more_threads_than_cores_give_the_same_layout(options):
    graph = mdscli.generate("saddle", points=55**2).graph
    alone, *crowded = (mdscli.layout(graph, threads=count, **options) for count in (1, 16, 64))
    for layout in crowded:
        np.testing.assert_array_equal(layout.coordinates, alone.coordinates)


def test_overlapping_calls_restore_the_threads_of_blas(monkeypatch):
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, "blas"):
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in counts()
        second.__exit__(None, None, None)
        assert counts() == {2}
