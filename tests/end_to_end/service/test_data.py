"""Migrations, retention, and backup and restore."""
import subprocess

import pytest
from harness import ROOT, postgres_program, psql, wait_for
from kernels import CLEAN, RACY, STATIC

MIGRATIONS = sorted((ROOT / "server" / "store" / "migrations").glob("*.sql"))


def test_servers_that_start_at_once_migrate_once(fleet, database):
    servers = [fleet.new_server("--database", database, "--workers", 0).launch() for _ in range(4)]
    job = [server.await_ready() for server in servers][0].create(RACY)
    assert all(server.job(job)["state"] == "QUEUED" for server in servers)
    assert psql(database, "SELECT count(*) FROM migrations") == str(len(MIGRATIONS))


def test_a_newer_schema_is_refused(idle_server, database):
    idle_server.stop()
    psql(database, f"INSERT INTO migrations VALUES ({len(MIGRATIONS) + 1})")
    assert "upgrade wavegate" in idle_server.cli("serve", "--database", database, status=2).stderr


def test_retention_removes_files_and_logs_and_keeps_history(server, database):
    old, recent = (server.create(*paths, options=STATIC) for paths in ([RACY, CLEAN], [CLEAN]))
    report = server.report(old)
    server.report(recent)
    server.post("/v1/blobs", b"never used")
    history = server.get("/v1/history")
    server.stop()
    psql(
        database,
        f"""UPDATE jobs SET end_time = end_time - interval '31 days' WHERE id = '{old}';
        UPDATE blobs SET use_time = use_time - interval '31 days';
        UPDATE cached_kernels SET use_time = use_time - interval '31 days'""",
    )
    server.start()
    wait_for(
        lambda: psql(database, "SELECT count(*) FROM blobs; SELECT count(*) FROM cached_kernels").split()
        == ["1", "0"]
    )

    assert server.job(old)["expired"] and not server.job(recent)["expired"]
    assert (server.report(old), server.get("/v1/history")) == (report, history)
    assert psql(database, "SELECT count(DISTINCT job) FROM job_log") == "1"
    assert "expired" in server.request("GET", f"/v1/jobs/{old}/artifacts/log.txt", status=404).message()
    assert "expired" in server.request("POST", f"/v1/jobs/{old}/rerun", status=409).message()
    server.cli("job", "rerun", recent)


def private(server):
    return f"host={server.data}/postgres user=wavegate dbname=postgres"


@pytest.mark.parametrize("into", ["external", "private"])
def test_backup(fleet, database, tmp_path, into):
    source = fleet.serve("--workers", 0)
    worker = fleet.work(source)
    ended = source.create(RACY, options=STATIC)
    report = source.report(ended)
    worker.stop()
    queued = source.create(CLEAN, options=STATIC)
    token = source.new_token("ci", "SUBMIT")
    backup = tmp_path / "wavegate.dump"
    subprocess.run(
        [postgres_program("pg_dump"), "--format=custom", f"--file={backup}", private(source)], check=True
    )

    restore = [postgres_program("pg_restore"), "--no-owner", "--single-transaction", backup]
    if into == "external":
        subprocess.run([*restore, f"--dbname={database}"], check=True)
        restored = fleet.serve("--database", database, "--workers", 0)
    else:
        restored = fleet.serve("--workers", 0)
        subprocess.run([*restore, "--clean", "--if-exists", f"--dbname={private(restored)}"], check=True)
        restored.stop()
        restored.start()
    fleet.work(restored)
    assert restored.report(ended) == report
    assert restored.report(queued)["verdict"] == "CLEAN"
    assert restored.report(restored.post(f"/v1/jobs/{ended}/rerun", token=token)["id"]) == report
