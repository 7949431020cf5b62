"""Migrations, retention, and backup and restore."""
import subprocess

import pytest
from harness import ROOT, postgres_program, psql, wait_for
from kernels import CLEAN, RACY, STATIC

MIGRATIONS = sorted((ROOT / "server" / "store" / "migrations").glob("*.sql"))
TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
COLUMNS = (
    "SELECT string_agg(quote_ident(column_name), ',') FROM information_schema.columns "
    "WHERE table_schema = 'public' AND table_name = '{}' AND is_generated = 'NEVER'"
)


def test_servers_that_start_at_once_migrate_once(fleet, database):
    servers = [fleet.new_server("--database", database, "--workers", 0).launch() for _ in range(4)]
    job = [server.await_ready() for server in servers][0].create(RACY)
    assert all(server.job(job)["state"] == "QUEUED" for server in servers)
    assert psql(database, "SELECT count(*) FROM migrations") == str(len(MIGRATIONS))


@pytest.mark.parametrize("schema", range(1, len(MIGRATIONS)))
def test_an_earlier_schema_keeps_its_data(fleet, postgres, idle_server, database, schema):
    """Fills the earlier schema's columns from a database with an ended job and a queued one."""
    worker = fleet.work(idle_server)
    ended = idle_server.create(RACY, options=STATIC)
    report = idle_server.report(ended)
    worker.stop()
    queued = idle_server.create(CLEAN, options=STATIC)
    token = idle_server.new_token("ci", "READ")
    idle_server.stop()

    old = postgres.new_database()
    psql(old, "".join(path.read_text() for path in MIGRATIONS[:schema]))
    for table in psql(old, TABLES).split():
        columns = psql(old, COLUMNS.format(table))
        rows = psql(database, f"COPY {table} ({columns}) TO STDOUT")
        psql(
            old,
            f"SET session_replication_role = replica; COPY {table} ({columns}) FROM STDIN;\n"
            + "".join(row + "\n" for row in rows.splitlines())
            + "\\.\n",
        )
    psql(
        old,
        "CREATE TABLE migrations (number integer PRIMARY KEY, apply_time timestamptz DEFAULT now());"
        f"INSERT INTO migrations SELECT generate_series(1, {schema})",
    )

    server = fleet.serve("--database", old, "--workers", 1)
    assert server.get(f"/v1/jobs/{ended}/report", token=token) == report
    assert server.report(queued)["verdict"] == "CLEAN"
    assert psql(old, "SELECT count(*) FROM job_versions WHERE versions = pack_versions(job)") == "2"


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
