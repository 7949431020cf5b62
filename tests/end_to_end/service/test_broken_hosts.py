"""Full disks, and programs that are missing."""
import os
import shutil
import subprocess

import grpc
import pytest
from harness import WAVEGATE, postgres_program, wait_for
from kernels import RACY, STATIC
from namespaces import needs_namespaces, small_disk


def fill_tmpdir(worker, folder):
    worker.launcher = *small_disk(folder, "4k"), "env", f"TMPDIR={folder}"


def lose_engine(worker, folder):
    folder.mkdir()
    shutil.copy(WAVEGATE.with_name("wavegate-service"), folder)
    worker.program = shutil.copy(WAVEGATE, folder)


def test_a_copy_without_the_service_checks_and_says_what_it_lacks(tmp_path):
    for name in "wavegate", "wavegate-engine":
        shutil.copy(WAVEGATE.with_name(name), tmp_path)
    assert subprocess.run([tmp_path / "wavegate", "check", RACY], capture_output=True).returncode == 1
    refusal = subprocess.run([tmp_path / "wavegate", "job", "list"], capture_output=True, text=True)
    assert refusal.returncode == 2 and "wavegate-service" in refusal.stderr


def damage_engine(worker, folder):
    lose_engine(worker, folder)
    shutil.copy(shutil.which("false"), folder / "wavegate-engine")


@pytest.mark.parametrize(
    "fault", [pytest.param(fill_tmpdir, marks=needs_namespaces), lose_engine, damage_engine]
)
def test_a_workers_own_fault_uses_no_attempt(fleet, database, tmp_path, fault):
    server = fleet.serve("--database", database, "--workers", 0, "--max-attempts", 1)
    broken = fleet.new_worker(server)
    fault(broken, tmp_path / "broken")
    broken.start()
    jobs = [server.create(RACY, options=STATIC) for _ in range(2)]
    # It goes on to the second job, since the first is kept from it.
    wait_for(lambda: all(f"job={job}" in broken.log() for job in jobs))
    fleet.work(server)
    assert [server.job(job, wait=200)["state"] for job in jobs] == ["SUCCEEDED"] * 2
    assert server.metric("wavegate_task_failures_total") == 0
    assert server.metric("wavegate_worker_faults_total") >= 2
    assert b"gave it back" in server.request("GET", f"/v1/jobs/{jobs[0]}/artifacts/log.txt").body


@needs_namespaces
def test_an_upload_that_would_fill_the_private_clusters_disk_is_refused(fleet, api):
    server = fleet.new_server("--workers", 1)
    server.data.mkdir()
    server.launcher = small_disk(server.data / "postgres", "256m")
    server.start()
    megabytes = [{"data": os.urandom(1 << 20)}] * 300
    declared = [{"size_bytes": 300 << 20}, *megabytes]
    for pieces in declared, megabytes:
        with pytest.raises(grpc.RpcError, match="OUT_OF_RANGE(.|\\n)*disk lacks room"):
            api.stream(server, "UploadBlob", pieces, server.token)
        assert server.report(server.create(RACY, options=STATIC))["verdict"] == "HAZARD"
    assert "PANIC" not in (server.data / "postgres.log").read_text() and "is down" not in server.log()


def test_a_cluster_whose_version_is_gone_says_what_to_do(fleet):
    server = fleet.serve("--workers", 0)
    server.stop()
    (server.data / "postgres" / "data" / "PG_VERSION").write_text("11\n")
    # Another version's programs on the PATH are not tried.
    path = f"{postgres_program('postgres').parent}{os.pathsep}{os.environ['PATH']}"
    message = server.cli("serve", status=2, PATH=path).stderr
    assert "written by PostgreSQL 11" in message and "postgresql-11" in message and "pg_dump" in message
