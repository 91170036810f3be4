import threading
from functools import partial

import pytest

from mdscli.native.backlog import Backlog


@pytest.mark.parametrize("helpers", [0, 1, 3])
def test_each_job_is_done_once_and_by_the_time_that_it_is_needed(helpers):
    backlog = Backlog(helpers)
    done = []
    for job in range(60):
        backlog.add(job // 3, partial(done.append, job))
    for number in range(20):
        backlog.finish(number)
        assert set(done) >= set(range(3 * number + 3))
    assert sorted(done) == list(range(60))


def test_the_caller_does_later_jobs_while_a_helper_is_busy():
    backlog = Backlog(1)
    has_begun, is_released = threading.Event(), threading.Event()
    backlog.add(0, lambda: (has_begun.set(), is_released.wait(10)))
    backlog.add(1, is_released.set)
    has_begun.wait(10)
    backlog.finish(0)
    assert is_released.is_set()


@pytest.mark.parametrize("helpers", [0, 1])
def test_a_failed_job_raises_for_the_caller(helpers):
    backlog = Backlog(helpers)
    backlog.add(0, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        backlog.finish(0)


def test_cleared_jobs_are_never_done():
    backlog = Backlog(0)
    done = []
    backlog.add(0, partial(done.append, 0))
    backlog.clear()
    backlog.finish(0)
    assert not done
