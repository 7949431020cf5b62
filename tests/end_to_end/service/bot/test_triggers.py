"""Webhooks, commands, re-runs, newer pushes and the history."""
import json
import socket

import pytest
import sources
from endpoints import Refusal
from harness import wait_for
from kernels import BAD, CLEAN, GOOD, RACY
from project import KERNEL, LATE_WAIT, sign
from repository import NAME


def test_a_delivery_with_a_wrong_signature_does_nothing(project, hub):
    wait_for(lambda: any(call.status for call in hub.calls))  # Or the catching up would bring it in.
    server, project.server = project.server, None
    pull = project.open({"a.s": BAD})
    project.server = server
    [delivery] = hub.deliveries
    body = json.dumps(delivery["request"]["payload"]).encode()
    for signature in "", sign(body, "another secret"), sign(body + b" "), sign(body)[:-1], sign(body)[7:]:
        assert project.redeliver(delivery, signature=signature).status == 401
    assert project.redeliver(delivery).status == 202
    project.settle()
    assert project.verdict(pull) == ("failure", "1 new hazard")


def test_a_repeated_delivery_does_nothing(project, hub):
    pull = project.open({"a.s": BAD})
    project.say(pull, "maintainer", "!verify")
    calls = len(hub.calls)
    assert [project.redeliver(delivery).status for delivery in hub.deliveries] == [200, 200]
    project.settle()
    assert len(hub.calls) == calls and len(project.repo.checks) == 2 and len(pull.reviews) == 1


def test_a_delivery_is_answered_while_github_hangs_and_a_bad_one_is_told_why(project, hub):
    hang = hub.inject("pulls/get")
    project.patient = False
    first, second = project.open({"a.s": BAD}), project.open({"a.s": GOOD})
    for body, status, cause in (b"payload=%7B%7D", 400, b"application/json"), (b"{", 400, b"JSON"):
        answer = project.post("pull_request", body, "some-id")
        assert answer.status == status and cause in answer.body
    assert project.post("ping", b'{"zen": "Design for failure."}', "ping-id").status == 202
    host, port = project.server.http.split(":")
    with socket.create_connection((host, int(port))) as client:
        client.sendall(
            b"POST /github/webhook HTTP/1.1\r\nHost: x\r\nX-Hub-Signature-256: x\r\n"
            b"Content-Length: 30000000\r\n\r\n"
        )
        assert client.recv(12) == b"HTTP/1.1 413"
    hang.release.set()
    project.settle()
    assert [project.verdict(pull)[0] for pull in (first, second)] == ["failure", "success"]


@pytest.mark.parametrize("app", [True, False])
def test_deliveries_missed_while_down_are_caught_up(start, hub, app):
    project = start(app=app)
    seen = project.open({"a.s": GOOD})
    project.server.stop()
    project.server = None
    missed = project.open({"a.s": BAD})
    for _ in range(110):
        project.announce(seen, "labeled")
    start(app=app)
    wait_for(lambda: project.comments(missed))
    project.settle()
    assert "1 new hazard" in project.text(missed)
    assert len([call for call in hub.calls if call.operation.endswith("get-webhook-delivery")]) == 1


def test_an_outsiders_verify_is_told_why_not_once(project):
    pull = project.open({"README.md": "More\n"})
    for user in "contributor", "contributor", "triager":
        project.say(pull, user, "!verify gfx942")
    answers = [comment["body"] for comment in project.comments(pull)]
    assert len(answers) == 2 and all("takes write permission" in answer for answer in answers)
    assert len(project.repo.checks) == 1


def test_verify_adds_shapes_and_cannot_narrow_the_check(project):
    project.seed(LATE_WAIT)
    pull = project.open({KERNEL: RACY})
    project.say(pull, "maintainer", "Please look again.\r\n!verify gfx950 `gem*` --shape 64x32x64\r\n")
    assert "64x32x64" in project.text(pull) and "as maintainer asked" in project.text(pull)
    assert project.verdict(pull) == ("failure", "4 new hazards")
    assert len(project.check(pull)["annotations"]) == 1
    project.rerun(pull)
    assert "64x32x64" in project.text(pull) and len(project.repo.checks) == 3

    project.say(pull, "maintainer", "!verify gfx90a")
    assert "no kernel of a changed file matches" in project.text(pull)
    assert project.verdict(pull) == ("failure", "4 new hazards")
    project.say(pull, "maintainer", "> !verify\nWhat does `!verify` do?")
    project.say(pull, "maintainer", "!verify 64x64")
    assert "MxNxK" in project.comments(pull)[1]["body"] and len(project.repo.checks) == 4


def test_a_newer_push_supersedes_the_running_job(start, fleet, hub):
    project = start(workers=0)
    project.patient = False
    pull = project.open({"a.s": BAD})
    [old] = wait_for(lambda: project.server.get("/v1/jobs")["jobs"])
    wait_for(lambda: project.repo.checks)
    project.push(pull, {"a.s": GOOD})
    assert project.server.job(old["id"], wait=120)["state"] == "CANCELLED"
    fleet.work(project.server)
    project.settle()
    assert [check["conclusion"] for check in project.repo.checks] == ["cancelled", "success"]
    project.deliver("pull_request", **hub.deliveries[0]["request"]["payload"])
    project.settle()
    assert len(project.repo.checks) == 2 and "no new hazard" in project.text(pull)
    assert not hub.calls_of("issues/update-comment")


def test_an_old_result_that_was_held_up_never_overwrites_a_new_one(start, hub):
    project = start("--github-timeout-seconds", 2)
    project.patient = False
    outage = hub.inject(
        "issues/create-comment",
        Refusal(502, "Bad Gateway"),
        times=1000,
        when=lambda call: "1 new hazard" in call.body["body"],
    )
    pull = project.open({"a.s": BAD})
    assert outage.hit.wait(120)
    project.push(pull, {"a.s": GOOD})
    wait_for(lambda: project.comments(pull))
    outage.times = 0
    project.settle()
    assert "no new hazard" in project.text(pull) and not pull.reviews


def test_a_cancelled_job_is_never_green(start):
    project = start(workers=0)
    project.patient = False
    pull = project.open({"a.s": GOOD})
    [job] = wait_for(lambda: project.server.get("/v1/jobs")["jobs"])
    project.server.post(f"/v1/jobs/{job['id']}/cancel")
    project.settle()
    assert project.verdict(pull) == ("failure", "inconclusive") and "CANCELLED" in project.text(pull)


def test_a_rerun_respects_triage(project):
    pull = project.open({"a.s": BAD})
    job = project.server.get("/v1/jobs?labels.pull_request=1")["jobs"][0]["id"]
    [finding] = sources.kernels_of(project.server.report(job))[0]["findings"]
    decision = {"jobId": job, "fingerprint": finding["fingerprint"], "state": "ACCEPTED", "reason": "Unused"}
    project.server.post("/v1/triage", decision)
    project.deliver("check_suite", action="rerequested", check_suite={"head_sha": pull.head})
    assert project.verdict(pull) == ("success", "no new hazard") and "triage cover 1 finding" in project.text(
        pull
    )


def test_pushes_feed_the_history_and_pull_requests_do_not(project):
    def hazards():
        return project.server.get(f"/v1/hazards?repository={NAME}&branch=main")["hazards"]

    project.push_to_main(LATE_WAIT)
    pull = project.open({KERNEL: RACY})
    project.deliver("push", ref="refs/heads/topic", after=pull.head, deleted=False)
    assert not hazards()
    commit = project.push_to_main({KERNEL: RACY}, merges=pull)
    assert len(hazards()) == 4
    [job] = project.server.get(f"/v1/jobs?labels.commit={commit}")["jobs"]
    assert job["labels"]["merged_pull_request"] == "1" and job["priority"] == "LOW"
    project.push_to_main({KERNEL: CLEAN})
    assert [hazard["state"] for hazard in hazards()] == ["FIXED"] * 4


def test_a_repository_that_is_not_listed_is_not_served(start, hub):
    project = start("--github-repository", "other/*")
    pull = project.open({"a.s": BAD})
    assert not pull.comments and not [call for call in hub.calls if "repo" in call.path]
