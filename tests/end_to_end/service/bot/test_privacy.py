"""Whom the bot serves, and who may read what it took."""
from kernels import BAD, CLEAN
from repository import NAME


def test_code_from_a_private_repository_takes_a_token_that_names_it(start, hub):
    hub.repo.private = True
    project = start("--anonymous-read")
    server = project.server
    pull = project.open({"a.s": BAD})
    [job] = server.get("/v1/jobs")["jobs"]
    digest = server.report(job["id"])["files"][0]["sha256"]
    source = f"/v1/jobs/{job['id']}/artifacts/{digest}"
    unlimited = server.new_token("unlimited", "SUBMIT")
    for token in None, unlimited, server.new_token("other", "READ", "octo/other"):
        server.request("GET", source, token=token, status=404)
        for query in "", f"?owner=github:{NAME}":
            assert server.get(f"/v1/jobs{query}", token=token)["jobs"] == []
    named = server.new_token("named", "READ", NAME)
    assert server.request("GET", source, token=named, status=200).body == BAD.encode()

    # Nor can a stranger put a verdict on its pull requests.
    before, after = (server.create(CLEAN, token=unlimited) for _ in range(2))
    attachment = {"baselineJobId": before, "repository": NAME, "pullRequest": 1, "commit": pull.head}
    server.request("POST", f"/v1/jobs/{after}/attach", attachment, unlimited, status=403)

    hub.repo.private = False
    project.rerun(pull)
    server.request("GET", source, token=None, status=200)


def test_an_app_serves_only_its_own_account_unless_told_otherwise(start, hub):
    hub.app_owner = "someone-else"
    project = start()
    pull = project.open({"a.s": BAD})
    assert not pull.comments and not [call for call in hub.calls if "repo" in call.path]
    assert "own account; --github-repository can name others" in project.server.log()
    project.server.stop()
    start("--github-repository", "octo/*")
    assert project.verdict(project.open({"a.s": BAD})) == ("failure", "1 new hazard")
