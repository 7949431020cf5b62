import re

import pytest
from kernels import BAD, CLEAN, LAUNCH, RACY
from project import KERNEL, LATE_WAIT
from repository import NAME


def test_a_secret_gist_holds_the_evidence_and_is_made_once(start, hub):
    project = start(gists=True)
    project.seed(LATE_WAIT)
    pull = project.open({KERNEL: RACY})
    project.rerun(pull)
    [gist] = hub.gists
    files = gist["files"]
    assert gist["public"] is False and gist["html_url"] in project.comment(pull)
    assert sorted(files) == [
        "0-report.md",
        "1-races-after.log",
        "2-01-gemm-after.txt",
        "2-01-gemm-before.txt",
        "2-01-gemm.diff",
    ]
    assert files["1-races-after.log"].count("END_RACE") == 4
    assert re.search(r"^- moved .* s_waitcnt lgkmcnt\(0\)", files["2-01-gemm.diff"], re.M)
    early = r"s_waitcnt lgkmcnt\(0\)\n\w+ v_cvt_pk_bf16_f32 v40"
    assert re.search(early, files["2-01-gemm-before.txt"]) and not re.search(
        early, files["2-01-gemm-after.txt"]
    )


@pytest.mark.parametrize(
    "private, setting, allowed", [(True, "if-public", 0), (True, "always", 1), (False, "never", 0)]
)
def test_private_code_goes_to_a_gist_only_if_the_base_branch_says_so(start, hub, private, setting, allowed):
    project = start(gists=True)
    project.repo.private = private
    project.seed({".wavegate.yaml": f"version: 1\ngists: {setting}\n"})
    pull = project.open({"a.s": BAD, ".wavegate.yaml": "version: 1\ngists: always\n\n"})
    assert len(hub.gists) == allowed and "https://wavegate.test/jobs/" in project.comment(pull)
    jobs = project.server.get(f"/v1/jobs?owner=github:{NAME}")["jobs"]
    results = [job for job in jobs if "purpose" not in job["labels"]]
    assert project.server.get("/v1/jobs")["jobs"] == results != jobs
    for job in jobs:
        process = project.server.cli("publish", job["id"], status=0 if allowed else 2)
        assert allowed or f"{NAME}, which may not go to a gist" in process.stderr
    assert bool(hub.gists) == bool(allowed)


def test_publish_takes_any_stored_job(start, hub):
    server = start(gists=True).server
    flags = "--launch", LAUNCH, "--shape", "32x32x96", "--no-wait"
    racy, clean = (server.cli("submit", source, *flags).stdout.strip() for source in (RACY, CLEAN))
    url = server.cli("publish", racy).stdout.strip()
    assert server.cli("publish", racy).stdout.strip() == url
    server.cli("publish", clean, "--baseline-job", racy, "--public")
    alone, compared = hub.gists
    assert alone["html_url"] == url and not alone["public"] and compared["public"]
    assert sorted(alone["files"]) == ["0-report.md", "1-races.log", "2-01-gemm.txt"]
    assert "4 fixed" in compared["files"]["0-report.md"] and "1-races-before.log" in compared["files"]
    assert "no job has" in server.cli("publish", "nothing", status=2).stderr


def test_publish_says_what_it_lacks(project):
    job = project.server.create(RACY)
    assert "--github-gist-token-file" in project.server.cli("publish", job, status=2).stderr
