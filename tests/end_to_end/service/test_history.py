"""When hazards come and go on a branch, and triage."""
import itertools
from collections import Counter

import pytest
from commits import REPOSITORY, sha
from harness import psql
from kernels import CLEAN as FIXED
from kernels import BY_DEFSYM, LAUNCH, LDS_RACE, LDS_SOUND, RACY, STATIC, block, defsym
from sources import CLEAN, HAZARD, UNDECODABLE, write


def replay(*ks, launch=LAUNCH.read_text()):
    return {
        "only": "REPLAY",
        "shapes": [{"m": 32, "n": 32, "k": k} for k in ks],
        "replay": {"launch": launch},
    }


def submit_gemm(commits, number, version, options):
    """With the label root, the example's two files are two versions of one."""
    return commits.submit(number, version, options=options, root=str(version))


def test_the_order_in_which_jobs_end_makes_no_difference(commits):
    bodies = {1: CLEAN, 2: HAZARD, 3: CLEAN, 4: HAZARD}
    for i, order in enumerate(list(itertools.permutations(bodies))[2::3]):
        for number in order:
            commits.push(number, {"k": bodies[number], "steady": HAZARD}, branch=f"b{i}")
        assert commits.hazards(f"b{i}") == [("k", 2, 3), ("k", 4, None), ("steady", 1, None)], order
        overview = commits.server.get(f"/v1/overview?branch=b{i}")
        assert overview["kernels"] == [{"target": "gfx942", "clean": 0, "hazard": 2, "inconclusive": 0}]
        assert [step["introduced"] - step["fixed"] for step in overview["steps"]] == [1, 1, -1, 1]


def test_an_order_outranks_a_time_and_a_rerun_keeps_its_place(commits):
    commits.push(1, {"k": CLEAN}, commit_order="8")
    commits.push(2, {"k": HAZARD}, commit_order="7")
    assert commits.hazards() == [("k", 2, 1)]

    first = commits.push(1, {"k": HAZARD}, branch="untimed", commit_time=None)
    commits.push(2, {"k": CLEAN}, branch="untimed", commit_time=None)
    commits.server.cli("job", "rerun", first, status=1)
    assert commits.hazards("untimed") == [("k", 1, 2)]


def test_only_a_run_that_checked_the_kernel_fixes_it(commits, tmp_path):
    commits.push(1, {"k": HAZARD, "other": CLEAN})
    commits.push(1, {"k": CLEAN})
    commits.push(2, {"other": CLEAN})
    commits.push(3, {"k": CLEAN + UNDECODABLE})
    commits.push(4, {"k": CLEAN}, arch="gfx90a")
    commits.push(5, {"k": CLEAN}, options={"only": "REPLAY", "replay": {"grid": 1, "block": 64}})
    commits.push(6, {"k": CLEAN}, pull_request="7")
    commits.push(7, {"k": CLEAN}, branch="release")
    commits.push(8, {"k": CLEAN}, repository="example/fork")
    commits.push(9, {"k": HAZARD}, options={**STATIC, "suppressions": [{"kernel": "k", "reason": "Known"}]})
    assert commits.hazards() == [("k", 1, None)]
    assert commits.server.get("/v1/overview")["dismissed"] == 1
    commits.push(10, {"k": CLEAN})
    assert commits.hazards() == [("k", 1, 10)]


def test_what_replay_found_takes_a_replay_at_its_shape(commits):
    submit_gemm(commits, 1, RACY, replay(32, 96))
    found = commits.hazards()
    assert found and set(found) == {("gemm", 1, None)}
    submit_gemm(commits, 2, FIXED, STATIC)
    submit_gemm(commits, 3, RACY, replay(32))
    submit_gemm(commits, 4, FIXED, replay(32, 97))
    assert commits.hazards() == found
    submit_gemm(commits, 5, FIXED, replay(96))
    assert set(commits.hazards()) == {("gemm", 1, 5)}


def test_a_wrong_output_is_a_hazard_until_every_shape_is_right(commits):
    wrong = LAUNCH.read_text().replace("d: D[batch, M, N]", "d: D[batch, N, M]")
    commits.submit(1, FIXED, options=replay(32, 64, launch=wrong))
    assert [hazard["kind"] for hazard in commits.server.get("/v1/hazards")["hazards"]] == ["wrong-output"]
    commits.submit(2, FIXED, options=replay(32))
    commits.submit(3, FIXED, options=replay(32, 64))
    assert commits.hazards() == [("gemm", 1, 3)]


def test_a_namesake_in_another_file_fixes_nothing(commits, tmp_path):
    one, other = write(tmp_path / "one.s", {"k": HAZARD}), write(tmp_path / "other.s", {"k": CLEAN})
    commits.submit(1, one, other)
    commits.submit(2, other)
    commits.submit(3, write(one, {"k": CLEAN}))
    assert commits.hazards() == [("k", 1, 3)]


def verdicts(commits, branch="main"):
    kernels = commits.server.get(f"/v1/kernels?branch={branch}")["kernels"]
    return {kernel["name"]: kernel["latest"]["verdict"] for kernel in kernels}


def test_the_jobs_of_a_matrix_do_not_fix_each_others_hazards(commits, tmp_path):
    one, other = write(tmp_path / "one.s", {"k": HAZARD}), write(tmp_path / "other.s", {"k": CLEAN})
    commits.submit(1, one)
    commits.submit(1, other)
    assert verdicts(commits) == {"k": "HAZARD"}
    commits.submit(2, other)
    assert (commits.hazards(), verdicts(commits)) == ([("k", 1, None)], {"k": "HAZARD"})

    commits.push(1, {"k": BY_DEFSYM}, options=defsym(0), branch="built")
    commits.push(2, {"k": BY_DEFSYM}, options=defsym(1), branch="built")
    assert commits.hazards("built") == [("k", 1, None)]
    commits.push(3, {"k": CLEAN}, options=defsym(0), branch="built")
    assert (commits.hazards("built"), verdicts(commits, "built")) == ([("k", 1, 3)], {"k": "CLEAN"})


def test_a_file_is_the_same_in_another_checkout(commits, tmp_path):
    for number, body in (1, HAZARD), (2, CLEAN):
        checkout = tmp_path / f"checkout{number}"
        commits.submit(number, write(checkout / "src" / "k.s", {"k": body}), root=f"{checkout}/")
    assert commits.hazards() == [("k", 1, 2)]


def test_another_launch_fixes_nothing(commits):
    commits.push(1, {"k": LDS_RACE}, options=block(128))
    commits.push(2, {"k": LDS_RACE}, options=block(64))
    commits.push(3, {"k": "s_nop 0" + LDS_RACE}, options=block(64))
    assert commits.hazards() == [("k", 1, None)]
    commits.push(4, {"k": LDS_SOUND}, options=block(128))
    assert commits.hazards() == [("k", 1, 4)]


def test_a_launch_file_counts_without_its_comments_and_shapes(commits):
    text = LAUNCH.read_text()
    submit_gemm(commits, 1, RACY, replay(96))
    submit_gemm(commits, 2, FIXED, replay(96, launch=text + "tolerance: {absolute: 1}\n"))
    assert set(commits.hazards()) == {("gemm", 1, None)}
    resaved = ("# Mine\n" + text + "shapes:\n- 32x32x32  # Small\n").replace("\n", "\r\n")
    submit_gemm(commits, 3, FIXED, replay(96, launch=resaved))
    assert set(commits.hazards()) == {("gemm", 1, 3)}


def test_the_rerun_of_a_job_without_a_commit_stays_in_its_place(commits):
    untimed = {"commit": None, "commit_time": None}
    clean = commits.push(1, {"k": CLEAN}, **untimed)
    commits.push(2, {"k": HAZARD}, **untimed)
    rerun = commits.server.cli("job", "rerun", clean, "--no-wait").stdout.strip()
    commits.server.report(rerun)
    commits.server.cli("job", "delete", clean)
    commits.server.cli("job", "rerun", rerun)
    assert [hazard["state"] for hazard in commits.server.get("/v1/hazards")["hazards"]] == ["OPEN"]
    assert verdicts(commits) == {"k": "HAZARD"}


def test_a_commits_default_time_is_its_own_repositorys(commits):
    commits.push(2, {"k": CLEAN}, repository="example/fork", commit_time=None)
    commits.push(1, {"k": HAZARD}, commit_time=None)
    commits.push(2, {"k": CLEAN}, commit_time=None)
    assert commits.hazards() == [("k", 1, 2)]


def test_a_whole_tree_dismisses_the_hazards_of_a_kernel_that_is_gone(commits, tmp_path):
    server = commits.server
    commits.push(1, {"k": HAZARD, "other": CLEAN})
    commits.push(2, {"other": CLEAN})
    commits.push(3, {"other": CLEAN}, options={**STATIC, "kernels": ["o*"]}, whole_tree="true")
    commits.push(4, {"other": CLEAN}, whole_tree="another part")
    (tmp_path / "broken.s").write_text("no instruction\n")
    origin = "--repository", REPOSITORY, "--branch=main", "--whole-tree", "--only=static"
    server.cli("submit", tmp_path / "kernels.s", tmp_path / "broken.s", *origin, "--commit", sha(5), status=2)
    assert [hazard["state"] for hazard in server.get("/v1/hazards")["hazards"]] == ["OPEN"]

    server.cli("submit", tmp_path / "kernels.s", *origin, "--commit", sha(6))
    [hazard] = server.get("/v1/hazards")["hazards"]
    assert (hazard["state"], hazard["removedCommit"]["sha"]) == ("DISMISSED", sha(6))
    assert "fixedCommit" not in hazard
    counts = {"target": "gfx942", "clean": 1, "hazard": 0, "inconclusive": 0}
    assert server.get("/v1/overview")["kernels"] == [counts]


def test_deleting_a_mistyped_commit_opens_what_it_had_fixed(commits):
    server = commits.server
    mistyped = commits.push(1, {"k": CLEAN}, commit_order="100")
    job = commits.push(2, {"k": HAZARD}, commit_order="11")
    assert commits.hazards() == [("k", 2, 1)]
    deletion = "commit", "delete", sha(1), "--repository", REPOSITORY, "--branch", "main"
    assert mistyped in server.cli(*deletion).stdout
    assert (commits.hazards(), verdicts(commits)) == ([("k", 2, None)], {"k": "HAZARD"})
    server.request("GET", f"/v1/jobs/{mistyped}", status=404)
    assert "has no commit" in server.cli(*deletion, status=2).stderr
    server.cli("job", "delete", job)
    assert server.get("/v1/branches") == {"branches": [], "targets": []}
    assert server.get("/v1/kernels")["kernels"] == []


def test_backfilling_leaves_the_later_commits_alone(commits, database):
    """A row's xmin tells which transaction wrote it."""
    versions = "SELECT xmin FROM hazards ORDER BY first_time; SELECT xmin FROM hazard_states ORDER BY moment"
    for number in range(12, 1, -1):
        commits.push(number, {"k": HAZARD if number % 3 else CLEAN})
    before = Counter(psql(database, versions).split())
    commits.push(1, {"k": HAZARD})
    rewritten = before - Counter(psql(database, versions).split())
    assert before.total() == 15 and rewritten.total() == 2


def test_an_open_pull_request_stays_out_of_the_history(commits):
    commits.push(1, {"k": CLEAN}, pull_request="")
    job = commits.push(2, {"k": HAZARD}, pull_request="12")
    assert commits.hazards() == []
    [kernel] = commits.server.get("/v1/kernels?branch=main")["kernels"]
    assert kernel["latest"]["verdict"] == "CLEAN"
    timeline = commits.server.get(f"/v1/kernels/{kernel['id']}/timeline")
    assert [entry["commit"]["sha"] for entry in timeline["entries"]] == [sha(1)]
    assert [run["jobId"] for run in timeline["otherRuns"]] == [job]


def test_a_timeline_folds_the_runs_that_changed_nothing(commits):
    for number, body in enumerate([CLEAN, CLEAN, CLEAN, HAZARD, HAZARD], 1):
        commits.push(number, {"k": body})
    [kernel] = commits.server.get("/v1/kernels")["kernels"]
    commits.push(2, {"k": CLEAN}, arch="gfx90a")
    entries = commits.server.get(f"/v1/kernels/{kernel['id']}/timeline")["entries"]
    assert [
        (it["commit"]["sha"][0], it["run"]["arch"], it["unchangedBefore"], len(it["introduced"]))
        for it in entries
    ] == [("5", "gfx942", 0, 0), ("4", "gfx942", 2, 1), ("2", "gfx90a", 0, 0), ("1", "gfx942", 0, 0)]


def test_submit_says_where_files_came_from(server, tmp_path):
    source = write(tmp_path / "k.s", {"k": HAZARD})
    origin = ["--repository", "a/b", "--commit", "c1", "--author", "someone", "--merged-pull-request", 5]
    for i, time in enumerate(["1767225600", "2026-01-01T01:00:00+01:00", "2025-12-31 19:00:00 -0500"]):
        server.cli("submit", source, *origin, "--branch", i, "--commit-time", time, status=1)
        commit = server.get(f"/v1/hazards?branch={i}")["hazards"][0]["firstCommit"]
        assert (commit["time"], commit["author"], commit["pullRequest"]) == (
            "2026-01-01T00:00:00Z",
            "someone",
            "5",
        )
    for flag, value in [("time", "yesterday"), ("time", "2026-01-01T00:00:00"), ("order", "1.5")]:
        assert f"commit_{flag}" in server.cli("submit", source, f"--commit-{flag}", value, status=2).stderr


def test_search(commits, corpus):
    server = commits.server
    commits.push(1, {"Gemm_MT64x64_GSU1": HAZARD, "Gemm_MT64x32_GSU2": CLEAN, "100%": CLEAN})

    def names(query):
        return sorted(kernel["name"] for kernel in server.get(f"/v1/kernels?{query}")["kernels"])

    assert names("query=gsu2+mt64") == ["Gemm_MT64x32_GSU2"]
    assert names("query=%25") == ["100%"]
    assert names("query=gemm&target=gfx90a") == []
    [hazard] = server.get("/v1/hazards")["hazards"]
    [kernel] = server.get("/v1/kernels?verdict=hazard")["kernels"]
    for word in (
        hazard["fingerprint"],
        kernel["latest"]["codeSha256"],
        kernel["latest"]["codeSha256"][:8].upper(),
    ):
        assert names(f"query={word}") == ["Gemm_MT64x64_GSU1"]

    library = next((corpus / "hipblaslt").glob("*_I8I8_I8I8_UA_*_Alik_Bljk_*_gfx90a.co"))
    report = server.cli_json("submit", library, "--shape", "32x32x32")
    first = report["files"][0]["kernels"][0]
    assert names(f"query={first['replays'][0]['solution']}") == [first["name"]]


def triage(server, job, state, status=200, **fields):
    hazard = next(it for it in server.get("/v1/hazards")["hazards"] if it["kernel"] == "k")
    body = {
        "jobId": job,
        "kernelId": hazard["kernelId"],
        "fingerprint": hazard["fingerprint"],
        "state": state,
    }
    return server.request("POST", "/v1/triage", {**body, "reason": "Because", **fields}, status=status)


@pytest.mark.parametrize("state, word", [("ACCEPTED", "accepted"), ("FALSE_POSITIVE", "false")])
def test_triage_carries_over_within_its_repository(commits, state, word):
    server = commits.server
    kernels = {"k": HAZARD, "other": HAZARD}

    def excuses(**labels):
        report = server.report(commits.push(2, kernels, **labels))
        assert report["staleSuppressions"] == []
        return [kernel["findings"][0]["suppressionReason"] for kernel in report["files"][0]["kernels"]]

    def states():
        hazards = server.get(f"/v1/hazards?repository={REPOSITORY}")["hazards"]
        return {hazard["kernel"]: hazard["state"] for hazard in hazards}

    job = commits.push(1, kernels)
    excuse = f"triaged as {word} by {triage(server, job, state).json()['author']}: Because"
    assert states() == {"k": "DISMISSED", "other": "OPEN"}
    assert excuses() == excuses(pull_request="3") == [excuse, ""]
    assert excuses(repository="example/fork", branch=None) == ["", ""]

    triage(server, job, state, everyKernel=True)
    assert server.job(commits.push(3, kernels))["verdict"] == "CLEAN"
    triage(server, job, "CONFIRMED")
    assert states() == {"k": "OPEN", "other": "DISMISSED"}
    assert excuses() == ["", excuse]
    assert [it["state"] for it in server.get("/v1/triage")["decisions"]] == ["CONFIRMED", state, state]


def test_hazards_that_are_alike_are_counted_and_triaged_together(commits):
    server = commits.server
    twice = HAZARD + HAZARD.replace("v1", "v4")
    job = commits.push(2, {"k": twice, "other": twice})

    def groups():
        hazards = server.get("/v1/hazards?grouped=true")["hazards"]
        return sorted((it["kernel"], it["state"], it["count"], it["inFirstRun"]) for it in hazards)

    commits.push(1, {"k": CLEAN})
    assert groups() == [("k", "OPEN", 2, False), ("other", "OPEN", 2, True)]
    triage(server, job, "ACCEPTED")
    assert groups()[:2] == [("k", "DISMISSED", 1, False), ("k", "OPEN", 1, False)]
    triage(server, job, "ACCEPTED", everyError=True)
    assert groups() == [("k", "DISMISSED", 2, False), ("other", "OPEN", 2, True)]
    assert [it["count"] for it in server.get("/v1/overview")["introduced"]] == [2]


def test_a_bad_decision_is_told_why(commits):
    job = commits.push(1, {"k": HAZARD, "other": HAZARD})
    for status, cause, fields in [
        (400, "reason", {"reason": " \n"}),
        (400, "2000 bytes", {"reason": "x" * 2001}),
        (400, "several kernels", {"kernelId": ""}),
        (400, "not a kernel's id", {"kernelId": "k"}),
        (404, "no finding", {"fingerprint": "0"}),
    ]:
        assert cause in triage(commits.server, job, "ACCEPTED", status, **fields).message()
    assert commits.server.get("/v1/triage")["decisions"] == []
