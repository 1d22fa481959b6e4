import gc
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilotfish.controller.runtime.realtime import put_this_thread_first, realtime
from pilotfish.firmware_bridge.clock import SPIN_S, RealClock
from tests.support import pilotfish

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's scheduler")


def policy(process_id=0):
    return os.sched_getscheduler(process_id) & ~os.SCHED_RESET_ON_FORK


def priority():
    return os.sched_getparam(0).sched_priority


def test_it_says_what_holds_leaves_no_ordinary_thread_and_undoes_everything():
    before = policy(), sys.getswitchinterval(), gc.get_freeze_count()
    with ThreadPoolExecutor(1) as older, ThreadPoolExecutor(1) as newer:
        older.submit(policy).result()
        with realtime() as in_force:
            assert in_force.startswith("realtime priority") == (policy() == os.SCHED_FIFO)
            assert gc.isenabled() and gc.get_freeze_count() > 0
            assert {pool.submit(policy).result() for pool in (older, newer)} == {policy()}
            put_this_thread_first()
            lead = priority() - newer.submit(priority).result()
            assert lead == (policy() == os.SCHED_FIFO)
        assert {pool.submit(policy).result() for pool in (older, newer)} == {before[0]}
    assert (policy(), sys.getswitchinterval(), gc.get_freeze_count()) == before


def test_one_core_is_never_taken_from_the_guardian():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        with realtime() as in_force:
            assert policy() == os.SCHED_OTHER and "one core" in in_force
    finally:
        os.sched_setaffinity(0, cores)


def test_doctor_names_the_remedy_where_priority_is_refused(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    checks = json.loads(pilotfish("doctor", "--json").stdout)["checks"]
    assert "ulimit -r" in next(check["detail"] for check in checks if check["stage"] == "timing")


@pytest.mark.parametrize("wait_s", [-1, SPIN_S / 2, 10 * SPIN_S])
def test_the_clock_never_wakes_early(wait_s):
    deadline_s = time.perf_counter() + wait_s
    RealClock().sleep_until(deadline_s)
    assert time.perf_counter() >= deadline_s
