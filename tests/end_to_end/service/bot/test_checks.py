"""Merge queues, commits that two pull requests share, and checks that wait."""
import pytest
import sources
from harness import wait_for
from kernels import BAD, GOOD, LDS_RACE, TARGET

CONFIG = ".wavegate.yaml"
BUILT = "version: 1\nartifacts: {workflow: kernels.yml, paths: [generator]}\n"


def test_a_merge_group_gets_its_check(project, hub):
    base = project.seed({CONFIG: BUILT + "submissions: [{name: jenkins, paths: other}]\n", "a.s": GOOD})
    assert project.verdict(project.enqueue({"other/a.py": ""})) == ("success", "no kernel changed")
    failing = project.enqueue({"a.s": BAD}, events=["merge_group"])
    assert project.verdict(failing) == ("failure", "1 new hazard")
    project.rerun(failing)
    assert project.verdict(failing) == ("failure", "1 new hazard") and len(project.repo.checks) == 3

    group = project.enqueue({"generator/a.py": ""})
    assert project.verdict(group)[0] is None
    artifacts = {f"wavegate-{commit}": {"a.s": GOOD} for commit in (base, group.head)}
    project.build(group.head, artifacts, event="merge_group")
    assert project.verdict(group) == ("success", "no kernel changed")
    assert not hub.calls_of("issues/list-comments") and project.server.get("/v1/branches")["branches"] == []


def test_a_bot_with_a_token_learns_of_a_merge_group_from_its_push(start):
    project = start(app=False)
    group = project.enqueue({"a.s": BAD}, events=["push"])
    assert (project.repo.statuses[-1]["sha"], project.repo.statuses[-1]["state"]) == (group.head, "failure")


@pytest.mark.parametrize("app", [True, False])
@pytest.mark.parametrize("bases", [("main", "release"), ("release", "main")], ids="-".join)
def test_a_commit_fails_while_any_of_its_pull_requests_does(start, app, bases):
    """The hazard is new to main, and old to the release branch."""
    project = start(app=app)
    repo = project.repo
    repo.branches["release"] = repo.commit(project.seed({"a.s": GOOD}), {"a.s": BAD})
    head = repo.commit(repo.branches["release"], {"README.md": "More"})
    pulls = {base: project.open_at(head, base=base) for base in bases}

    def conclusion():
        return project.verdict(pulls["main"])[0] if app else repo.statuses[-1]["state"]

    assert conclusion() == "failure" and "1 new hazard" in project.text(pulls["main"])
    assert not project.comments(pulls["release"])
    project.close(pulls["main"])
    assert conclusion() == "success"


def test_a_commit_does_not_pass_while_another_of_its_pull_requests_waits(project):
    project.repo.branches["release"] = project.repo.branches["main"]
    base = project.seed({CONFIG: BUILT})
    waiting = project.open({"generator/a.py": ""})
    project.open_at(waiting.head, base="release")
    assert [check["conclusion"] for check in project.repo.checks] == [None, None]
    project.build(waiting.head, {f"wavegate-{commit}": {"a.s": GOOD} for commit in (base, waiting.head)})
    assert [check["conclusion"] for check in project.repo.checks] == ["cancelled", "success", "success"]


def test_a_merge_conflict_is_not_waited_for(project):
    project.seed({CONFIG: BUILT})
    pull = project.open({"generator/a.py": ""}, mergeable=False)
    assert project.verdict(pull) == ("failure", "inconclusive") and "merge conflict" in project.text(pull)


def test_a_wait_runs_out_and_what_comes_late_still_counts(start):
    project = start("--github-wait-seconds", 1)
    base = project.seed({CONFIG: BUILT + "submissions: [{name: jenkins, paths: other}]\n"})
    built, submitted = project.open({"generator/a.py": ""}), project.open({"other/a.py": ""})
    for pull, awaited in (built, "the workflow kernels.yml to start"), (submitted, "the submission jenkins"):
        assert project.verdict(pull) == ("failure", "inconclusive")
        assert f"the wait for {awaited} has run out" in project.text(pull)
    project.build(built.head, {f"wavegate-{commit}": {"a.s": GOOD} for commit in (base, built.head)})
    assert project.verdict(built)[0] == "success"


def test_a_forks_run_that_awaits_approval_is_waited_for(start):
    project = start("--github-wait-seconds", 1)
    base = project.seed({CONFIG: BUILT})
    pull = project.open({"generator/a.py": ""})
    project.build(pull.head, {}, conclusion="action_required")
    assert project.verdict(pull)[0] is None and "a maintainer to approve" in project.text(pull)
    project.build(pull.head, {f"wavegate-{commit}": {"a.s": GOOD} for commit in (base, pull.head)})
    assert project.verdict(pull)[0] == "success"


def test_a_diff_that_is_too_large_for_github_fails_nothing(project):
    project.repo.is_diff_too_large = True
    assert project.verdict(project.open({"README.md": "More"})) == ("success", "no kernel changed")


@pytest.mark.parametrize("ending", [".s", "-gemm.s"])
def test_an_artifact_need_not_be_zipped(project, ending):
    base = project.seed({CONFIG: BUILT})
    pull = project.open({"generator/a.py": ""})
    texts = {base: GOOD, pull.head: BAD}
    project.build(pull.head, {f"wavegate-{commit}{ending}": text.encode() for commit, text in texts.items()})
    assert project.verdict(pull) == ("failure", "1 new hazard")


def test_a_launch_that_hides_a_race_fixes_nothing(project):
    launch = "version: 1\nlaunches: [{grid: 1, block: %d}]\n"
    source = TARGET + sources.kernel("k", LDS_RACE)
    project.seed({CONFIG: "version: 1\nlaunch: launch.yaml\n", "launch.yaml": launch % 128, "a.s": source})
    pull = project.open({"launch.yaml": launch % 64})
    assert project.verdict(pull) == ("failure", "inconclusive")
    assert "would not have found" in project.text(pull)


def test_the_history_dismisses_the_hazards_of_a_deleted_file(project):
    project.push_to_main({"a.s": BAD, "b.s": GOOD})
    commit = project.push_to_main({"a.s": None})
    [hazard] = project.server.get("/v1/hazards")["hazards"]
    assert (hazard["state"], hazard["removedCommit"]["sha"]) == ("DISMISSED", commit)


def test_a_token_that_is_no_admins_still_catches_up(start, hub):
    hub.user_is_admin = False
    project = start(app=False)
    project.open({"README.md": "More"})
    project.server.stop()
    project.server = None
    missed, pushed = project.open({"a.s": BAD}), project.push_to_main({"b.s": BAD})
    start(app=False)
    wait_for(lambda: project.comments(missed) and project.server.get("/v1/hazards")["hazards"])
    assert project.server.get("/v1/overview")["lastCommit"]["sha"] == pushed
    assert "github catch-up is partial" in project.server.log()


def test_a_webhook_that_was_deleted_is_no_longer_caught_up_on(start, hub):
    project = start(app=False)
    project.open({"README.md": "More"})
    project.server.stop()
    hub.has_hook = False
    start(app=False)
    wait_for(lambda: project.sql("SELECT count(*) FROM github_hooks") == "0")
    assert not hub.calls_of("pulls/list") and "github webhook is gone" in project.server.log()
