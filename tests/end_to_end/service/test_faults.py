"""Jobs under a seeded storm of failures. WAVEGATE_FAULT_JOBS=10000 gives the long run."""
import contextlib
import http.client
import os
import random
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import namespaces
import pytest
from harness import Fleet, Postgres, psql, wait_for
from kernels import CLEAN, LAUNCH, RACY, library
from sources import CLEAN as SOUND
from sources import HAZARD as UNSOUND

JOBS = int(os.environ.get("WAVEGATE_FAULT_JOBS", 70))
SEED = int(os.environ.get("WAVEGATE_FAULT_SEED", 1))
JOBS_PER_FAULT = max(10, JOBS // 100)
LEASE_SECONDS = 2
# Each outlasts a lease. The long run also has outages that outlast the deadline on the database.
OUTAGE_SECONDS = [3, 3, 13] if JOBS > 100 else [3]


@pytest.fixture
def site(tmp_path):
    """The test and the servers are on one host, with a link to the workers' and one to PostgreSQL's."""
    with contextlib.ExitStack() as stack:
        workers, database = stack.enter_context(namespaces.hosts(2))
        with database.inside():
            postgres = Postgres("--fsync=off", f"--listen_addresses={database.far}")
        stack.callback(postgres.close)
        with open(postgres.folder / "data" / "pg_hba.conf", "a") as rules:
            rules.write(f"host all all {database.near}/32 trust\n")
        psql(postgres.url(), "SELECT pg_reload_conf()")
        fleet = stack.enter_context(contextlib.closing(Fleet(tmp_path)))

        def serve(*flags):
            url = f"postgresql://wavegate@{database.far}/postgres"
            server = fleet.new_server("--database", url, "--workers", 0, "--behind-tls-proxy", *flags)
            server.grpc = f"{workers.near}:0"
            return server.start()

        yield SimpleNamespace(workers=workers, database=database, postgres=postgres, fleet=fleet, serve=serve)


def insist(servers, method, path, body=None, token=...):
    """Asks the servers in turn until one answers, as a careful client does."""

    def attempt():
        for server in servers:
            try:
                response = server.request(method, path, body, token)
            except (OSError, http.client.HTTPException):
                continue
            if response.status != 503:
                assert response.status == 200, response.body
                return response.json()

    return wait_for(attempt, 280)


@namespaces.needs_namespaces
def test_every_accepted_job_ends_with_one_result(site, wavegate, tmp_path):
    rng = random.Random(SEED)
    postgres, database = site.postgres, site.postgres.url()
    servers = [site.serve("--lease-seconds", LEASE_SECONDS, "--max-attempts", 100) for _ in range(2)]
    *workers, broken = [
        site.fleet.new_worker(server, "--no-tls", "--token-file", server.data / "worker-token")
        for server in servers * 2
    ]
    broken.launcher = "env", f"TMPDIR={tmp_path}/missing"
    with site.workers.inside():
        for worker in broken, *workers:
            worker.start()

    shape = {"m": 64, "n": 64, "k": 96}
    replay = {"shapes": [shape], "replay": {"launch": LAUNCH.read_text(), "launchName": str(LAUNCH)}}
    kinds = [(path, replay, ("--launch", LAUNCH, "--shape", "64x64x96")) for path in (RACY, CLEAN)]
    for size in (3, 40, 90):
        bodies = [f".rept 100\n{SOUND}.endr\n" + rng.choice([SOUND, UNSOUND]) for _ in range(size)]
        kinds.append((library(tmp_path / f"{size}.s", bodies), {}, ()))
    expected = [wavegate.check(path, *flags) for path, _, flags in kinds]
    requests = [
        {"inputs": [{"file": servers[0].upload(path)}], "options": options} for path, options, _ in kinds
    ]

    def kill_worker():
        worker = rng.choice(workers)
        worker.kill()
        with site.workers.inside():
            worker.start()

    def kill_server():
        server = rng.choice(servers)
        server.kill()
        server.start()

    def kill_postgres():
        postgres.kill()
        with site.database.inside():
            postgres.start()

    def outage(cause):
        def fault():
            with cause():
                time.sleep(rng.choice(OUTAGE_SECONDS))

        return fault

    def pause_worker():
        """Stops a worker that holds a task until the task has been taken from it."""

        def holds_task(worker):
            held = f"state = 'LEASED' AND worker LIKE '%:{worker.process.pid}/1'"
            return psql(database, f"SELECT id FROM tasks WHERE {held}")

        for worker in rng.sample(workers, len(workers)):
            worker.process.send_signal(signal.SIGSTOP)
            wait_for(lambda: not holds_task(worker))
            worker.process.send_signal(signal.SIGCONT)

    outages = map(outage, (postgres.frozen, site.workers.cut_off, site.database.cut_off))
    every_fault = [kill_worker, kill_server, kill_postgres, pause_worker, *outages]
    chosen = rng.choices(range(len(kinds)), weights=[3, 3, 10, 2, 1], k=JOBS)

    # A request id belongs to a token's name, and each server has an admin token of its own.
    token = servers[0].new_token("ci", "SUBMIT")

    def create(number):
        request = {**requests[chosen[number]], "requestId": str(number), "noCache": number % 4 != 0}
        return insist(servers[:: 1 if number % 2 else -1], "POST", "/v1/jobs", request, token)["id"]

    faults, created = [], []
    with ThreadPoolExecutor(2) as clients:
        for first in range(0, JOBS, JOBS_PER_FAULT):
            created += [
                clients.submit(create, number) for number in range(first, min(first + JOBS_PER_FAULT, JOBS))
            ]
            time.sleep(rng.uniform(0.01, 0.3))
            faults = faults or rng.sample(every_fault, len(every_fault))
            faults.pop()()
            # So that faults meet jobs at work, and not just one long queue.
            ended = "SELECT count(*) FROM jobs WHERE end_time IS NOT NULL"
            wait_for(lambda: time.sleep(0.2) or int(psql(database, ended)) >= first, 280)
    jobs = [future.result() for future in created]

    for job, kind in zip(jobs, chosen):
        assert insist(servers, "GET", f"/v1/jobs/{job}/report?wait_seconds=280") == expected[kind]
    assert len(set(jobs)) == JOBS
    assert psql(database, "SELECT count(*) FROM jobs; SELECT count(*) FROM tasks").split() == [str(JOBS), "0"]
    log = servers[0].log() + servers[1].log()
    assert max(Counter(re.findall(r'"job ended" job=(\S+)', log)).values()) == 1
    lost = psql(database, "SELECT count(*) FROM job_log WHERE line LIKE '%stopped renewing%'")
    fenced = sum(worker.log().count("no longer held") for worker in workers)
    assert psql(database, "SELECT count(*) FROM job_log WHERE line LIKE '%failed:%missing%'") == "0"
    given_back = log.count("worker is unfit")
    assert given_back > 0
    print(
        f"{JOBS} jobs, {JOBS // JOBS_PER_FAULT} faults, {lost} leases expired, {fenced} attempts fenced off, "
        f"{given_back} tasks given back by the broken worker"
    )


@namespaces.needs_namespaces
def test_a_token_leaves_loopback_without_tls_only_on_request(site):
    server = site.serve()
    command = "job", "list", "--server", server.grpc, "--token-file", server.data / "token"
    assert "--no-tls" in server.cli(*command, status=2).stderr
    assert "ListJobs" not in server.request("GET", "/metrics").body.decode()
    server.cli(*command, "--no-tls")
    server.cli(*command, WAVEGATE_TLS="0")
    assert "ListJobs" in server.request("GET", "/metrics").body.decode()


def assert_outage_is_told(server, outage):
    """A call that hung would hang this test, since the outage lasts until they have all been answered."""
    server.get("/v1/jobs")
    with outage, ThreadPoolExecutor() as callers:
        call = callers.submit(server.request, "GET", "/v1/jobs", status=503)
        server.request("GET", "/healthz", token=None, status=200)
        server.request("GET", "/readyz", token=None, status=503)
        assert server.metric("wavegate_database_up") == 0
        assert "Retry-After" in call.result().headers
        wait_for(lambda: "database is down" in server.log())
    wait_for(lambda: "database is back" in server.log())
    server.get("/v1/jobs")


def test_a_frozen_database_hangs_nothing(postgres, idle_server):
    assert_outage_is_told(idle_server, postgres.frozen())


@namespaces.needs_namespaces
def test_a_database_that_is_cut_off_hangs_nothing(site):
    assert_outage_is_told(site.serve(), site.database.cut_off())


def test_health_follows_the_database(postgres, server):
    server.request("GET", "/readyz", token=None, status=200)
    postgres.kill()
    try:
        server.request("GET", "/healthz", token=None, status=200)
        server.request("GET", "/readyz", token=None, status=503)
        assert "Retry-After" in server.request("GET", "/v1/jobs", status=503).headers
        assert server.metric("wavegate_database_up") == 0
    finally:
        postgres.start()
    server.cli("submit", CLEAN, "--only", "static")
    assert server.metric('wavegate_jobs_ended_total{state="SUCCEEDED",verdict="CLEAN"}') == 1


def test_the_private_database_is_restarted(fleet):
    server = fleet.serve("--workers", 1)
    server.cli("submit", CLEAN, "--only", "static")
    os.kill(
        int((server.data / "postgres" / "data" / "postmaster.pid").read_text().split()[0]), signal.SIGKILL
    )
    wait_for(
        lambda: "restarting PostgreSQL" in server.log() and server.request("GET", "/readyz").status == 200
    )
    assert len(insist([server], "GET", "/v1/jobs")["jobs"]) == 1
