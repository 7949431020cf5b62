"""From an upload to a verdict, by each kind of client."""
import base64
import hashlib
import json
import subprocess

import pytest
from harness import FROM_CONDA, Daemon, wait_for
from kernels import CLEAN, LAUNCH, RACY, STATIC, library
from sources import CLEAN as SOUND
from sources import HAZARD as UNSOUND

TENSILE = "TensileLibrary_HH_HH_HA_Bias_SAV_Type_HH_HPA_Contraction_l_Alik_Bjlk_Cijk_Dijk_gfx90a.co"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", **options).stdout


@pytest.mark.parametrize("form", ["text", "json", "markdown", "sarif"])
def test_submit_prints_and_exits_as_check_does(server, wavegate, form):
    for path, status in ((RACY, 1), (CLEAN, 0)):
        args = (path, "--only", "static", "--format", form)
        assert (
            server.cli("submit", *args, status=status).stdout
            == wavegate.run("check", *args, status=status).stdout
        )


def test_a_file_of_many_tasks_gives_the_local_report(fleet, database, wavegate, tmp_path):
    server = fleet.serve("--database", database, "--workers", 3)
    files = [library(tmp_path / "many.s", [UNSOUND if i % 7 == 0 else SOUND for i in range(700)]), RACY]
    report = server.cli_json("submit", *files, "--only", "static", status=1)
    assert report == wavegate.check(*files, "--only", "static")
    assert report["summary"]["kernels"] == 701
    # One for each file, and at least one more for the rest of the large one.
    assert server.log().count("task finished") >= 3


def test_submit_uploads_included_sources_once(server, tmp_path):
    (tmp_path / "body.inc").write_text(UNSOUND)
    source = library(tmp_path / "outer.s", ['.include "body.inc"\n'])
    for _ in range(2):
        finding = server.cli_json("submit", source, status=1)["files"][0]["kernels"][0]["findings"][0]
        assert finding["consumer"]["file"] == "body.inc"
    assert server.metric("wavegate_uploaded_bytes_total") == source.stat().st_size + len(UNSOUND)


def test_the_example_validates(server, wavegate):
    args = (CLEAN, "--launch", LAUNCH, "--shape", "64x64x96")
    report = server.cli_json("submit", *args)
    assert report["summary"]["validated"] == 1
    assert report == wavegate.check(*args)


def test_a_shipped_kernel_validates_with_its_siblings(server, wavegate, corpus):
    args = (next(corpus.rglob(TENSILE)), "--shape", "256x256x300", "--shape", "70x45x100x2")
    report = server.cli_json("submit", *args)
    assert (report["verdict"], report["summary"]["validated"]) == ("CLEAN", 2)
    assert report == wavegate.check(*args)


def test_curl_and_a_restart_of_the_private_database(fleet, wavegate):
    server = fleet.serve()

    def curl(path, *args):
        return json.loads(
            run(
                "curl",
                "-sS",
                "--fail-with-body",
                "--noproxy",
                "*",
                "-H",
                f"Authorization: Bearer {server.token}",
                *args,
                f"http://{server.http}{path}",
            )
        )

    blob = curl("/v1/blobs", "--data-binary", f"@{RACY}")
    assert blob["sha256"] == hashlib.sha256(RACY.read_bytes()).hexdigest()
    request = {"inputs": [{"file": {"name": str(RACY), "sha256": blob["sha256"]}}], "options": STATIC}
    job = curl("/v1/jobs", "-d", json.dumps(request))["id"]
    expected = wavegate.check(RACY, "--only", "static")
    assert curl(f"/v1/jobs/{job}/report?wait_seconds=200") == expected
    assert (server.data / "token").stat().st_mode & 0o077 == 0

    token = server.token
    for end in (server.stop, server.kill):
        end()
        server.start()
        assert server.token == token
        assert curl(f"/v1/jobs/{job}/report") == expected
        assert [(job["state"], job["verdict"]) for job in curl("/v1/jobs")["jobs"]] == [
            ("SUCCEEDED", "HAZARD")
        ]
    assert server.stop() == 0
    assert not (server.data / "postgres" / "data" / "postmaster.pid").exists()


def test_grpcurl_by_reflection_and_a_restart(server, wavegate, tool):
    def grpcurl(method, request):
        return json.loads(
            run(
                tool("grpcurl"),
                "-plaintext",
                "-H",
                f"authorization: Bearer {server.token}",
                "-d",
                "@",
                server.grpc,
                method,
                input=json.dumps(request),
            )
        )

    if not FROM_CONDA:  # Its gRPC has no description of the health service.
        assert grpcurl("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}
    blob = grpcurl("wavegate.v1.Wavegate/UploadBlob", {"data": base64.b64encode(RACY.read_bytes()).decode()})
    job = grpcurl(
        "wavegate.v1.Wavegate/CreateJob",
        {"inputs": [{"file": {"name": str(RACY), "sha256": blob["sha256"]}}], "options": STATIC},
    )["id"]
    report = grpcurl("wavegate.v1.Wavegate/GetReport", {"job_id": job, "wait_seconds": 200})
    expected = wavegate.check(RACY, "--only", "static")["files"][0]["kernels"][0]["findings"]
    assert report["verdict"] == "HAZARD"
    assert [finding["fingerprint"] for finding in report["files"][0]["kernels"][0]["findings"]] == [
        finding["fingerprint"] for finding in expected
    ]
    server.stop()
    server.start()
    assert grpcurl("wavegate.v1.Wavegate/GetReport", {"job_id": job}) == report
    assert [job["id"] for job in grpcurl("wavegate.v1.Wavegate/ListJobs", {})["jobs"]] == [job]


@pytest.mark.parametrize(
    "contents, cause",
    [
        (b"", "empty"),
        (b"\x7fELF\x02\x01\x01\x40" + bytes(20), "truncated"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "unknown kind"),
    ],
    ids=["empty", "truncated", "unrelated"],
)
def test_a_bad_file_fails_its_job_alone(server, wavegate, tmp_path, contents, cause):
    bad = tmp_path / "bad.co"
    bad.write_bytes(contents)
    message = wavegate.refusal(bad)
    assert cause in message
    assert server.cli("submit", bad, status=2).stderr.endswith(message)

    job = server.job(server.create(bad, RACY, options=STATIC), wait=200)
    assert (job["state"], job["summary"]["kernels"]) == ("FAILED", 1)
    assert job["error"] in message
    server.cli("submit", CLEAN, "--only", "static")


def test_submit_rides_out_a_restart(fleet, idle_server):
    submit = fleet.add(
        Daemon(fleet.folder / "submit.log", "submit", RACY, "--only", "static", "--data", idle_server.data)
    ).start()
    wait_for(lambda: "job " in submit.log())
    idle_server.kill()
    fleet.work(idle_server.start())
    assert submit.process.wait(200) == 1, submit.log()


def test_mistakes_in_starting_are_named(fleet, server, database):
    def refusal(*args):
        return server.cli(*args, status=2).stderr

    other = fleet.folder / "other"
    assert "no server is running" in refusal("submit", RACY, "--data", other)
    assert "already using" in refusal("serve")
    assert "HOST:PORT" in refusal("serve", "--http", "8470")
    elsewhere = ("serve", "--data", other, "--database", database)
    assert "choose another with --http" in refusal(*elsewhere, "--http", server.http, "--grpc", "127.0.0.1:0")
    assert "choose another with --grpc" in refusal(*elsewhere, "--http", "127.0.0.1:0", "--grpc", server.grpc)
    server.stop()
    assert "unavailable" in refusal("submit", RACY, "--server", server.grpc)
