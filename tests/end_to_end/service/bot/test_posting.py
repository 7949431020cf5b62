"""Posting while GitHub or the server misbehaves."""
import time

import pytest
import sources
from endpoints import Redirect, Refusal
from harness import wait_for
from kernels import BAD, GOOD, TARGET
from stand_in import APP_LOGIN

IMPATIENT = "--github-timeout-seconds", 2, "--lease-seconds", 2
WRITES = "checks/create", "checks/update", "issues/create-comment", "pulls/create-review", "gists/create"
# Their annotations take two writes.
HAZARDS = 60
MANY = TARGET + sources.kernel("k", (sources.HAZARD + "s_waitcnt lgkmcnt(0)\n") * HAZARDS)


def assert_each_posted_once(project, pull):
    [check], [gist], [_] = project.repo.checks, project.hub.gists, pull.reviews
    assert check["conclusion"] == "failure" and gist["html_url"] in project.comment(pull)
    assert len({one["start_line"] for one in check["annotations"]}) == len(check["annotations"]) == HAZARDS


def test_a_server_killed_after_each_write_was_accepted_posts_nothing_twice(start, hub):
    project = start(*IMPATIENT, gists=True)
    project.patient = False
    held = [hub.inject(operation, accepted=True) for operation in WRITES]
    pull = project.open({"a.s": MANY})
    while held:
        fault = wait_for(lambda: next((fault for fault in held if fault.hit.is_set()), None))
        held.remove(fault)
        project.server.kill()
        project.server.start()
    project.settle()
    assert_each_posted_once(project, pull)


@pytest.mark.parametrize("answer", [None, Refusal(502, "Bad Gateway")], ids=["timeout", "502"])
def test_a_write_that_was_accepted_but_not_answered_is_not_repeated(start, hub, answer):
    project = start(*IMPATIENT, gists=True)
    faults = [hub.inject(operation, answer, accepted=True) for operation in WRITES]
    assert_each_posted_once(project, project.open({"a.s": MANY}))
    assert all(fault.hit.is_set() for fault in faults)


def test_two_servers_share_the_work_and_one_takes_over(start, hub):
    first = start(*IMPATIENT, gists=True).server
    wait_for(lambda: "github bot started" in first.log())
    project = start(*IMPATIENT, gists=True)
    project.patient = False
    held = hub.inject("issues/create-comment", accepted=True)
    pull = project.open({"a.s": MANY})
    assert held.hit.wait(120)
    first.kill()
    project.settle()
    assert_each_posted_once(project, pull)


def test_reads_and_writes_are_tried_again_after_5xx(start, hub):
    project = start(*IMPATIENT)
    operations = "apps/create-installation-access-token", "pulls/get", "git/get-blob", "issues/create-comment"
    faults = [hub.inject(operation, Refusal(503, "Unavailable")) for operation in operations]
    pull = project.open({"a.s": BAD})
    assert all(fault.hit.is_set() for fault in faults) and "1 new hazard" in project.text(pull)


def test_a_long_outage_of_one_call_ends_as_inconclusive(project, hub):
    project.seed({".wavegate.yaml": "version: 1\nmode: advisory\n"})
    hub.inject("git/get-tree", Refusal(500, "Server Error"), times=1000)
    project.patient = False
    pull = project.open({"a.s": GOOD})
    wait_for(
        lambda: project.sql("UPDATE github_runs SET due_time = now() WHERE due_time > now()") or pull.comments
    )
    assert project.verdict(pull) == ("neutral", "inconclusive") and "answered 500" in project.text(pull)
    assert len(hub.calls_of("git/get-tree")) == 11


@pytest.mark.parametrize("limit", ["primary", "secondary"])
def test_nothing_is_sent_until_a_rate_limit_ends(project, hub, limit):
    def refuse(call):
        ends.append(int(time.time()) + 2)
        primary = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": ends[0]}
        fault.answer = (
            Refusal(403, "Limited", primary) if limit == "primary" else Refusal(429, "", {"Retry-After": 2})
        )
        return True

    ends = []
    fault = hub.inject("issues/create-comment", when=refuse)
    pull = project.open({"a.s": BAD})
    refused = hub.calls.index(hub.calls_of("issues/create-comment")[0])
    assert min(call.time for call in hub.calls[refused + 1:]) >= ends[0]
    assert "1 new hazard" in project.text(pull)


def test_a_secondary_limit_with_no_advice_backs_off_across_a_restart(project, hub):
    def pause(strikes):
        query = (
            f"SELECT extract(epoch FROM end_time - '{began}') FROM github_pauses WHERE strikes = {strikes}"
        )
        return float(wait_for(lambda: project.sql(query)))

    hub.inject("issues/create-comment", Refusal(403, "You have exceeded a secondary rate limit."), times=2)
    project.patient = False
    began = project.sql("SELECT now()")
    pull = project.open({"a.s": BAD})
    for strikes, seconds in (1, 60), (2, 120):
        assert pause(strikes) >= seconds
        assert project.server.metric("wavegate_github_posts_unsent") == 2
        project.server.stop()
        project.sql("UPDATE github_posts SET due_time = now() WHERE due_time > now()")
        project.server.start()
        wait_for(lambda: project.sql("SELECT 1 FROM github_posts WHERE due_time > now()"))
        assert len(hub.calls_of("issues/create-comment")) == strikes
        began = project.sql("SELECT now()")
        project.sql(
            "UPDATE github_pauses SET end_time = now();"
            "UPDATE github_posts SET due_time = now() WHERE due_time > now()"
        )
    project.settle()
    assert "1 new hazard" in project.text(pull)


def test_writes_are_spaced_out(start, hub):
    start(writes_per_minute=120).open({"a.s": BAD})
    times = [call.time for call in hub.calls if call.operation in WRITES]
    assert len(times) == 4 and all(later - earlier >= 0.5 for earlier, later in zip(times, times[1:]))


def test_a_refused_write_holds_up_no_other(project, hub):
    hub.inject("issues/create-comment", Refusal(403, "Resource not accessible by integration"))
    pull = project.open({"a.s": BAD})
    assert project.verdict(pull)[0] == "failure" and pull.reviews and not pull.comments
    assert "not accessible by integration" in project.server.log()


def test_a_token_is_renewed_when_it_expires_or_is_about_to(project, hub):
    project.open({"a.s": GOOD})
    assert len(hub.installation_tokens) == 1
    hub.installation_tokens = dict.fromkeys(hub.installation_tokens, 0)
    hub.token_seconds = 200
    assert project.verdict(project.open({"a.s": BAD}))[0] == "failure"
    assert [call.status for call in hub.calls].count(401) == 1 and len(hub.installation_tokens) > 2
    assert "ghs_" not in project.server.log()


def test_its_comment_is_found_on_a_later_page_and_a_forged_one_is_passed_over(project):
    pull = project.open({"a.s": BAD})
    own = pull.comments[0]
    pull.comments[:0] = [{**own, "id": i + 1, "user": {"login": "stranger"}} for i in range(130)]
    project.push(pull, {"a.s": GOOD})
    assert "no new hazard" in project.text(pull) and own["user"]["login"] == APP_LOGIN
    pull.comments.remove(own)
    project.push(pull, {"a.s": BAD})
    assert "1 new hazard" in project.text(pull)


def test_the_token_follows_redirects_and_links_only_within_the_api(project, hub):
    # As for a repository that was renamed.
    hub.inject("pulls/get", Redirect(f"{hub.api}/repos/OCTO/kernels/pulls/1", 301))
    hub.inject("issues/create-comment", Redirect(f"{hub.api}/repos/OCTO/kernels/issues/1/comments", 307))
    hub.inject("git/get-blob", Redirect(hub.storage.offer(BAD.encode())))
    pull = project.open({"a.s": BAD})
    assert "1 new hazard" in project.text(pull) and len(hub.storage.requests) == 1

    hub.link_base = hub.storage.url
    pull.comments[:0] = [{"id": i + 1, "body": "Words", "user": {"login": "stranger"}} for i in range(100)]
    hub.inject("checks/create", Redirect(hub.storage.url, 307))
    project.push(pull, {"a.s": GOOD})
    assert "is on another host" in project.server.log() and len(hub.storage.requests) == 1
    assert len(project.comments(pull)) == 1


def test_with_a_token_the_check_is_a_commit_status(start):
    project = start(app=False)
    pull = project.open({"a.s": BAD})
    project.push(pull, {"a.s": GOOD})
    assert [status["state"] for status in project.repo.statuses] == [
        "pending",
        "failure",
        "pending",
        "success",
    ]
    assert "no new hazard" in project.text(pull) and len(pull.reviews) == 1
