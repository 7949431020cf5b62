"""Before and after, through the service."""
import json

import pytest
from harness import psql, wait_for
from kernels import BY_DEFSYM, CLEAN, LAUNCH, LDS_RACE, RACY, STATIC, library
from sources import CLEAN as SOUND
from sources import HAZARD as UNSOUND


@pytest.mark.parametrize("before, after, status", [(RACY, CLEAN, 0), (CLEAN, RACY, 1)])
def test_a_baseline_upload_prints_and_exits_as_diff_does(server, wavegate, before, after, status):
    flags = ("--launch", LAUNCH, "--shape", "32x32x96")
    expected = wavegate.run("diff", before, after, *flags, status=status).stdout
    assert (
        server.cli("submit", after, "--baseline", before, *flags, "--commit", "new", status=status).stdout
        == expected
    )
    jobs = server.get("/v1/jobs")["jobs"]
    assert [(job["title"], job["labels"]) for job in jobs] == [
        (str(after), {"commit": "new", "baseline_job": jobs[1]["id"]}),
        (str(before), {}),
    ]


def test_a_baseline_directory_pays_for_unchanged_kernels_once(server, wavegate, tmp_path):
    library(tmp_path / "old" / "k.s", [SOUND, UNSOUND, SOUND])
    library(tmp_path / "new" / "k.s", [UNSOUND, UNSOUND, SOUND])
    expected = wavegate.run("diff", tmp_path / "old", tmp_path / "new", "--format", "json", status=1).stdout
    assert (
        server.cli(
            "submit", tmp_path / "new", "--baseline", tmp_path / "old", "--format", "json", status=1
        ).stdout
        == expected
    )
    assert server.metric("wavegate_cache_hits_total") == 2


def test_an_earlier_job_as_the_baseline(server, wavegate, database):
    expected = wavegate.run("diff", RACY, CLEAN, "--only", "static", status=0).stdout
    before = server.create(RACY, options=STATIC)
    assert server.cli("submit", CLEAN, "--only", "static", "--baseline-job", before).stdout == expected
    after = server.get("/v1/jobs")["jobs"][0]["id"]
    assert server.job(after)["labels"] == {"baseline_job": before}
    assert server.cli("job", "diff", before, after).stdout == expected
    server.cli("job", "diff", after, before, status=1)
    assert "no job" in server.cli("submit", CLEAN, "--baseline-job", "none", status=2).stderr

    server.stop()
    psql(database, f"UPDATE jobs SET end_time = end_time - interval '31 days' WHERE id = '{before}'")
    server.start()
    wait_for(lambda: server.job(before)["expired"])
    comparison = server.cli_json("job", "diff", before, after)
    assert comparison["kernels"][0]["kind"] == "NOT_COMPARED" and comparison["summary"]["fixedFindings"] > 0


def test_comparison_over_rest(server, wavegate):
    before, after = (
        server.create(path, options={**STATIC, "includeListing": True}) for path in (RACY, CLEAN)
    )
    comparison = server.get(f"/v1/jobs/{after}/comparison/{before}?wait_seconds=200")
    assert comparison["kernels"][0]["kind"] == "SYNCHRONIZATION_ONLY"
    assert comparison == json.loads(
        wavegate.run("diff", RACY, CLEAN, "--only", "static", "--format", "json").stdout
    )


REPLAY = "--only=replay", "--launch", LAUNCH


@pytest.mark.parametrize("bodies, earlier, later", [
    (None, (*REPLAY, "--shape=32x32x96"), (*REPLAY, "--shape=32x32x32")),
    ([LDS_RACE], ("--only=replay", "--grid=1", "--block=128"), ("--only=replay", "--grid=1", "--block=64")),
    ([BY_DEFSYM], ("--only=static", "--defsym=WAITS=0"), ("--only=static", "--defsym=WAITS=1")),
    ([SOUND, UNSOUND], ("--only=static",), ("--only=static", "--kernel=k0")),
], ids=["shape", "launch", "defsym", "selection"])
def test_a_check_that_would_not_have_found_a_hazard_fixes_nothing(server, tmp_path, bodies, earlier, later):
    source = library(tmp_path / "k.s", bodies) if bodies else RACY
    before = server.cli("submit", source, *earlier, "--no-wait").stdout.strip()
    text = server.cli("submit", source, *later, "--baseline-job", before, status=3).stdout
    assert "0 fixed" in text and "would not have found" in text
    after = server.get("/v1/jobs")["jobs"][0]["id"]
    comparison = server.get(f"/v1/jobs/{after}/comparison/{before}")
    assert (comparison["verdict"], comparison["summary"]["fixedFindings"]) == ("INCONCLUSIVE", 0)
    entries = server.get(f"/v1/jobs/{after}/changes/{before}")["entries"]
    assert entries[-1]["errorsNotRechecked"] > 0 and entries[-1]["fixedErrors"] == 0
