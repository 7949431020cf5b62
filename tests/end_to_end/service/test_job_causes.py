"""Causes in the API and in triage, and hazards that outlive their fingerprints."""
from sources import CLEAN, HAZARD

OTHER = "global_load_dword v5, v[6:7], off\nv_mov_b32 v4, v5\n"
RENUMBERED = HAZARD.replace("v1", "v3").replace("v_add_f32", "v_mul_f32")


def findings(server, job, query=""):
    return server.get(f"/v1/jobs/{job}/findings{query}")["findings"]


def decide(server, job, state, status=200, **fields):
    body = {"jobId": job, "state": state, "reason": "Because", **fields}
    return server.request("POST", "/v1/triage", body, status=status)


def states(server):
    return sorted((it["kernel"], it["state"]) for it in server.get("/v1/hazards")["hazards"])


def test_the_api_lists_causes_and_their_findings(commits):
    server = commits.server
    job = commits.push(1, {"a": HAZARD, "b": RENUMBERED, "c": OTHER})
    first = server.get(f"/v1/jobs/{job}/causes?page_size=1")
    rest = server.get(f"/v1/jobs/{job}/causes?page_token={first['nextPageToken']}")
    assert first["causes"] + rest["causes"] == server.report(job)["causes"] and len(rest["causes"]) == 1
    assert [it["kernel"] for it in findings(server, job, f"?cause={first['causes'][0]['id']}")] == ["a", "b"]


def test_triage_takes_a_cause(commits):
    server = commits.server
    job = commits.push(1, {"a": HAZARD, "b": RENUMBERED, "c": OTHER})
    cause = findings(server, job)[0]["finding"]["cause"]
    decide(server, job, "ACCEPTED", cause=cause)
    assert states(server) == [("a", "DISMISSED"), ("b", "DISMISSED"), ("c", "OPEN")]
    later = commits.push(2, {"c": OTHER, "d": HAZARD})
    assert [bool(it["finding"]["suppressionReason"]) for it in findings(server, later)] == [False, True]
    assert ("d", "DISMISSED") in states(server)
    assert [it["cause"] for it in server.get(f"/v1/triage?cause={cause}")["decisions"]] == [cause]
    decide(server, job, "ACCEPTED", 404, cause="c-0")
    decide(server, job, "ACCEPTED", 400, cause=cause, fingerprint="0")


def test_a_hazard_outlives_its_fingerprint_in_any_order(commits):
    bodies = {1: CLEAN, 2: HAZARD, 3: RENUMBERED, 4: RENUMBERED + OTHER, 5: CLEAN + OTHER}
    for branch, order in ("up", (1, 2, 3, 4, 5)), ("mixed", (3, 5, 1, 4, 2)):
        for number in order:
            commits.push(number, {"k": bodies[number]}, branch=branch)
        assert commits.hazards(branch) == [("k", 2, 5), ("k", 4, None)]


def test_a_hazard_leads_to_the_finding_of_its_job(commits):
    for number, body in enumerate([HAZARD, RENUMBERED, CLEAN], 1):
        commits.push(number, {"k": body})
        [hazard] = commits.server.get("/v1/hazards")["hazards"]
        detail = commits.server.get(f"/v1/jobs/{hazard['jobId']}/findings/{hazard['fingerprint']}")
        assert detail["hazards"] == [hazard]


def test_a_decision_follows_its_finding_and_the_latest_holds(commits):
    server = commits.server

    def decide_on_first(job, state):
        decide(server, job, state, fingerprint=findings(server, job)[0]["finding"]["fingerprint"])

    decide_on_first(commits.push(1, {"k": HAZARD}), "ACCEPTED")
    second = commits.push(2, {"k": RENUMBERED})
    assert server.job(second)["verdict"] == "CLEAN" and states(server) == [("k", "DISMISSED")]
    decide_on_first(second, "CONFIRMED")
    third = commits.push(3, {"k": HAZARD.replace("v1", "v4")})
    assert server.job(third)["verdict"] == "HAZARD" and states(server) == [("k", "OPEN")]
