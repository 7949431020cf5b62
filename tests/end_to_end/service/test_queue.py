"""Leases, retries and the order of the queue. Where a test plays the worker, it does so through the API."""
from datetime import datetime

import pytest
from harness import children, wait_for
from kernels import CLEAN, RACY, STATIC, library, never_assembles
from sources import CLEAN as SOUND
from sources import ENDLESS, kernels_of


def lease(api, server, wait=0):
    response = api.call(server, "LeaseTask", worker="test", wait_seconds=wait)
    return response.task if response.HasField("task") else None


def finish(api, server, task, kernel_count=1, kernels=None, **times):
    """Reports clean kernels that took a second each, and returns the status."""
    kernels = min(task.kernel_end, kernel_count) - task.kernel_begin if kernels is None else kernels
    report = {"name": task.input.file.name, "kernels": [{"name": "k", "analyses": ["STATIC"]}] * kernels}
    times = times or {"check_milliseconds": 1000 * kernels}
    data = api.type("TaskResult")(report=report, kernel_count=kernel_count, **times).SerializeToString()
    return api.code(server, "FinishTask", lease=task.lease, size_bytes=len(data), data=data)


def test_a_worker_thought_dead_cannot_write_late(fleet, database, api):
    server = fleet.serve("--database", database, "--workers", 0, "--lease-seconds", 1)
    job = server.create(RACY, options=STATIC)
    lost = lease(api, server)
    taken_over = lease(api, server, wait=100)
    assert taken_over.lease.task_id == lost.lease.task_id
    assert finish(api, server, lost) == "ABORTED"
    assert api.code(server, "RenewLease", lease=lost.lease) == "ABORTED"
    assert api.code(server, "ReleaseTask", lease=lost.lease) == "ABORTED"
    fleet.work(server)
    report = server.report(job)
    assert report["verdict"] == "HAZARD"
    assert finish(api, server, taken_over) == "ABORTED"
    assert server.report(job) == report


def test_a_task_is_given_up_alone_after_its_attempts(fleet, database, api):
    server = fleet.serve("--database", database, "--workers", 0, "--max-attempts", 3)
    job = server.create(CLEAN, RACY, options=STATIC)
    for error in ("", "disk full", "", "disk full", "disk full"):
        task = lease(api, server)
        assert task.input.file.name == str(CLEAN)
        api.call(server, "ReleaseTask", lease=task.lease, error=error)
    fleet.work(server)
    ended = server.job(job, wait=200)
    assert (ended["state"], ended["verdict"], ended["summary"]["kernels"]) == ("FAILED", "HAZARD", 1)
    assert "3 attempts" in ended["error"] and "disk full" in ended["error"]
    assert server.metric("wavegate_task_failures_total") == 3


@pytest.mark.parametrize("kernels", [0, 2])
def test_a_result_that_does_not_fit_its_task_is_a_failure(idle_server, api, kernels):
    job = idle_server.create(RACY)
    finish(api, idle_server, lease(api, idle_server), kernel_count=1, kernels=kernels)
    assert idle_server.job(job)["state"] == "RUNNING"
    assert lease(api, idle_server).job_id == job


def test_a_file_that_is_slow_to_open_is_not_opened_again_and_again(idle_server, api):
    idle_server.create(RACY)
    first = lease(api, idle_server)
    finish(api, idle_server, first, kernel_count=20_000, open_milliseconds=2500, check_milliseconds=5)
    rest = lease(api, idle_server)
    assert (rest.kernel_begin, rest.kernel_end) == (first.kernel_end, 20_000)


def test_priorities(idle_server, api):
    low, normal, high = (
        idle_server.create(RACY, priority=priority) for priority in ("LOW", "NORMAL", "HIGH")
    )
    assert [lease(api, idle_server).job_id for _ in range(3)] == [high, normal, low]


@pytest.mark.parametrize("same_owner", [False, True])
def test_one_kernel_goes_ahead_of_a_sweep(idle_server, api, same_owner):
    server = idle_server
    sweep = server.create(*[RACY] * 20)
    assert finish(api, server, lease(api, server), kernel_count=5000) == "OK"
    in_hand = lease(api, server)
    assert not getattr(api.call(server, "RenewLease", lease=in_hand.lease), "yield")

    single = server.create(
        CLEAN, token=server.token if same_owner else server.new_token("developer", "SUBMIT")
    )
    assert getattr(api.call(server, "RenewLease", lease=in_hand.lease), "yield")
    assert [lease(api, server).job_id for _ in range(2)] == [single, sweep]


def test_owners_take_turns(idle_server, api):
    server = idle_server
    nightly = [server.create(RACY) for _ in range(10)]
    token = server.new_token("developer", "SUBMIT")
    mine = [server.create(CLEAN, token=token) for _ in range(2)]
    assert [lease(api, server).job_id for _ in range(5)] == [
        nightly[0],
        mine[0],
        nightly[1],
        mine[1],
        nightly[2],
    ]


def test_a_full_queue_refuses_only_its_owner(fleet, database, api):
    server = fleet.serve("--database", database, "--workers", 0, "--max-queued-jobs", 2)
    first, second = server.create(RACY), server.create(RACY, requestId="second")
    request = {"inputs": [{"file": server.upload(RACY)}]}
    response = server.request("POST", "/v1/jobs", request, status=429)
    assert int(response.headers["Retry-After"]) > 0 and "--max-queued-jobs" in response.message()
    assert api.code(server, "CreateJob", **request) == "RESOURCE_EXHAUSTED"
    assert server.create(RACY, requestId="second") == second
    server.create(RACY, token=server.new_token("other", "SUBMIT"))
    assert server.metric("wavegate_tasks_queued") == 3
    server.post(f"/v1/jobs/{first}/cancel")
    server.create(RACY)


def test_cancelling_ends_the_engine(fleet, idle_server, tmp_path):
    worker = fleet.work(idle_server)
    job = idle_server.create(never_assembles(tmp_path / "slow.s"), options={"limits": {"openSeconds": 1000}})
    wait_for(lambda: children(worker.process.pid))
    idle_server.post(f"/v1/jobs/{job}/cancel")
    assert idle_server.report(idle_server.create(RACY, options=STATIC))["verdict"] == "HAZARD"
    assert not children(worker.process.pid)


def test_sigterm_hands_back_a_long_task_without_blame(fleet, idle_server, api, tmp_path):
    worker = fleet.work(idle_server)
    job = idle_server.create(never_assembles(tmp_path / "slow.s"), options={"limits": {"openSeconds": 1000}})
    wait_for(lambda: children(worker.process.pid))
    assert worker.stop() == 0
    assert lease(api, idle_server).job_id == job
    assert idle_server.metric("wavegate_task_failures_total") == 0


def test_sigterm_in_the_middle_of_a_file_loses_nothing(server, wavegate, tmp_path):
    source = library(tmp_path / "long.s", [f".rept 2000\n{SOUND}.endr\n"] * 60)
    job = server.create(source)
    wait_for(lambda: children(server.process.pid))
    assert server.stop() == 0
    assert server.start().report(job) == wavegate.check(source)
    assert "attempt failed" not in server.log()


def test_a_worker_leaves_a_long_file_for_one_kernel_and_comes_back(server, tmp_path):
    flags = ("--grid", 1, "--block", 64, "--max-kernel-seconds", 1)
    sweep = server.cli(
        "submit", library(tmp_path / "long.s", [ENDLESS] * 6), *flags, "--no-wait"
    ).stdout.strip()
    wait_for(lambda: server.job(sweep)["state"] == "RUNNING")
    single = server.job(server.create(RACY, options=STATIC), wait=200)
    ended = server.job(sweep, wait=280)
    assert datetime.fromisoformat(single["endTime"]) < datetime.fromisoformat(ended["endTime"])
    assert [kernel["name"] for kernel in kernels_of(server.report(sweep))] == [f"k{i}" for i in range(6)]
