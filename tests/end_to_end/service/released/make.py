#!/usr/bin/python3
"""Has a release write a database, and saves it for test_upgrade.py with what that release answered.

    WAVEGATE_BIN=RELEASE/build/bin tests/end_to_end/service/released/make.py NAME build/github-openapi.json
"""
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent), str(HERE.parent / "bot"), str(HERE.parents[1])]

from commits import Commits  # noqa: E402
from description import Description  # noqa: E402
from harness import ENVIRONMENT, Fleet, Postgres, postgres_program  # noqa: E402
from kernels import BAD, BY_DEFSYM, LDS_RACE, STATIC, block, defsym  # noqa: E402
from project import SECRET, Project  # noqa: E402
from sources import CLEAN, HAZARD, write  # noqa: E402
from stand_in import StandIn  # noqa: E402


def fill_history(server):
    """Only main has a true fix. On each other branch nothing is mended."""
    commits = Commits(server, Path())
    first = commits.push(1, {"k": HAZARD, "accepted": HAZARD})
    commits.push(2, {"k": CLEAN, "accepted": HAZARD})
    [hazard] = server.get("/v1/hazards?state=open")["hazards"]
    decision = {"state": "ACCEPTED", "reason": "Never used", "fingerprint": hazard["fingerprint"]}
    server.post("/v1/triage", {"jobId": first, "kernelId": hazard["kernelId"], **decision})

    for number, (name, body) in enumerate({"one.s": HAZARD, "other.s": CLEAN}.items(), 1):
        commits.submit(number, write(Path(name), {"k": body}), branch="files")
    for number, waits, size in (1, 0, 128), (2, 1, 64):
        commits.push(number, {"k": BY_DEFSYM}, options=defsym(waits), branch="defsym")
        commits.push(number, {"k": LDS_RACE}, options=block(size), branch="block")
    untimed = {"branch": "rerun", "commit": None, "commit_time": None}
    clean = commits.push(1, {"k": CLEAN}, **untimed)
    commits.push(2, {"k": HAZARD}, **untimed)
    server.report(server.post(f"/v1/jobs/{clean}/rerun")["id"])


def fill_private_repository(server, hub, database):
    hub.repo.private = True
    project = Project(hub, database)
    project.server = server
    project.push_to_main({"secret.s": BAD})
    job = server.get("/v1/jobs")["jobs"][0]["id"]
    server.get(f"/v1/jobs/{job}/kernels/0/listing?wait_seconds=200")


def main(name, description):
    with contextlib.ExitStack() as stack:
        hub = stack.enter_context(contextlib.closing(StandIn(Description(Path(description)), None)))
        os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(contextlib.closing(Postgres())).new_database()
        fleet = stack.enter_context(contextlib.closing(Fleet(Path.cwd())))
        Path("webhook").write_text(SECRET)
        Path("posting").write_text("ghp_posting")
        ENVIRONMENT["no_proxy"] = "127.0.0.1"
        bot = "--github-api", hub.api, "--github-token-file=posting", "--github-webhook-secret-file=webhook"
        server = fleet.serve("--database", database, "--workers", 0, *bot)
        worker = fleet.work(server)
        fill_history(server)
        fill_private_repository(server, hub, database)
        worker.stop()

        ended = [job["id"] for job in server.get("/v1/jobs")["jobs"]]
        paths = [f"/v1/jobs/{job}{page}" for job in ended for page in ("", "/report", "/submission")]
        facts = {
            "queued": server.create(write(Path("queued.s"), {"k": HAZARD}), options=STATIC),
            "reader": server.new_token("reader", "READ").removeprefix("wg_"),
            "answers": {path: server.get(path) for path in [*paths, "/v1/triage", "/v1/history"]},
        }
        server.stop()
        command = [postgres_program("pg_dump"), "--no-owner", database]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines(True)
        noise = "--", "\\restrict", "\\unrestrict"
        kept = [line for line in lines if line.strip() and not line.startswith(noise)]
        (HERE / f"{name}.sql").write_text("".join(kept))
        (HERE / f"{name}.json").write_text(json.dumps(facts, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
