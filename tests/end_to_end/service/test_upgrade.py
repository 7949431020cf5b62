"""A database that a release wrote opens whole. released/make.py made it."""
import hashlib
import json
from pathlib import Path

import pytest
from commits import REPOSITORY
from harness import psql

RELEASED = Path(__file__).parent / "released"
FACTS = json.loads((RELEASED / "0.1.0.json").read_text())
READER = "wg_" + FACTS["reader"]


@pytest.fixture
def upgraded(fleet, database):
    psql(database, (RELEASED / "0.1.0.sql").read_text())
    return fleet.serve("--database", database, "--workers", 0, "--retention-days", 0, "--anonymous-read")


def within(old, new):
    """`new` without the fields that messages have gained since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new.get(key)) for key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new


def test_jobs_uploads_triage_and_tokens_are_kept(fleet, upgraded):
    for path, answer in FACTS["answers"].items():
        assert within(answer, upgraded.get(path)) == answer, path
        if path.endswith("/submission"):
            digest = answer["inputs"][0]["file"]["sha256"]
            upload = upgraded.request("GET", path.replace("submission", f"artifacts/{digest}"), status=200)
            assert hashlib.sha256(upload.body).hexdigest() == digest
    assert upgraded.get("/v1/caller", token=READER)["name"] == "reader"
    fleet.work(upgraded)
    assert upgraded.report(FACTS["queued"])["verdict"] == "HAZARD"

    hazards = upgraded.get(f"/v1/hazards?repository={REPOSITORY}&branch=main", token=READER)["hazards"]
    assert sorted((it["kernel"], it["state"], it["triage"]) for it in hazards) == [
        ("accepted", "DISMISSED", "ACCEPTED"),
        ("k", "FIXED", "UNTRIAGED"),
    ]
    fixed = next(it for it in hazards if it["state"] == "FIXED")
    assert upgraded.get(f"/v1/jobs/{fixed['fixedJobId']}/changes/{fixed['jobId']}")["differing"] == 1
