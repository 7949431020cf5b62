"""What leaves for other tools: CSV, the evidence bundle, and the SQL views behind Grafana's dashboards."""
import csv
import hashlib
import io
import json
import re
import zipfile

from commits import REPOSITORY, sha
from harness import ROOT, psql
from kernels import RACY, STATIC
from sources import CLEAN, HAZARD

FORMULAS = ["=1+1", "+SUM(A1)", "-2", "@x", " \t=A1", "＝1", "a;=1+1", "a\n=1", 'a;"=1']


def export(server, query):
    return server.request("GET", f"/v1/exports/{query}", status=200).body.decode("utf-8-sig")


def test_csv_keeps_text_as_text(commits):
    server = commits.server
    plain = 'Zoë "Z", a-b'
    for number, author in enumerate([plain, *FORMULAS], 1):
        commits.push(number, {"=k": HAZARD if number == 1 else CLEAN}, author=author)
    text = export(server, "results.csv")
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [row["author"].replace("'", "") for row in rows] == [plain, *FORMULAS]
    assert rows[0]["author"] == plain
    for separator in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row
        ]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]

    [hazard] = csv.DictReader(io.StringIO(export(server, "hazards.csv"), newline=""))
    assert (hazard["kernel"], hazard["state"], hazard["fixed_commit"]) == ("'=k", "FIXED", sha(2))
    assert len(export(server, "results.csv?target=gfx90a").splitlines()) == 1
    server.request("GET", "/v1/exports/results.csv?branch=none", status=404)


def test_the_bundle_holds_the_evidence_and_stays_in_its_folder(server, tmp_path):
    source = {**server.upload(RACY), "name": "../../before.s"}
    (tmp_path / "other").write_text("other")
    sibling = {**server.upload(tmp_path / "other"), "name": "/before.s"}
    job = server.post("/v1/jobs", {"inputs": [{"file": source, "siblings": [sibling]}], "options": STATIC})[
        "id"
    ]
    body = server.request("GET", f"/v1/jobs/{job}/artifacts/evidence.zip?wait_seconds=200", status=200).body
    bundle = zipfile.ZipFile(io.BytesIO(body))
    sums = dict(reversed(line.split()) for line in bundle.read("SHA256SUMS").decode().splitlines())
    assert sorted(bundle.namelist()) == sorted([*sums, "SHA256SUMS"])
    assert sums == {name: hashlib.sha256(bundle.read(name)).hexdigest() for name in sums}
    assert {sums[name] for name in sums if name.startswith("inputs/before.s")} == {
        source["sha256"],
        sibling["sha256"],
    }
    assert json.loads(bundle.read("report.json")) == server.report(job)


def run_as_grafana(database, query):
    """Expands the macros and variables as Grafana's PostgreSQL source does, for the last 90 days."""
    query = re.sub(r"\$__timeFilter\((\w+)\)", r"\1 BETWEEN now() - interval '90 days' AND now()", query)
    values = {"repository": f"'{REPOSITORY}'", "branch": "'main'", "target": "'gfx90a','gfx942'"}
    query = re.sub(r"\$\{(\w+):sqlstring\}", lambda found: values[found[1]], query)
    return json.loads(
        psql(database, f"SET ROLE grafana; SELECT coalesce(json_agg(q), '[]') FROM ({query}) AS q")
    )


def test_grafana_dashboards(commits, database):
    commits.push(1, {"fixed": HAZARD, "stays": CLEAN, "sound": CLEAN})
    commits.push(2, {"fixed": CLEAN, "stays": HAZARD, "sound": CLEAN})
    commits.push(2, {"stays": HAZARD}, arch="gfx90a")
    commits.push(3, {"unmerged": HAZARD}, pull_request="9")
    psql(database, re.search(r"```sql\n(.*?)```", (ROOT / "docs" / "history.md").read_text(), re.S)[1])

    rows = {}
    for path in (ROOT / "deploy" / "grafana").glob("*.json"):
        dashboard = json.loads(path.read_text())
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                rows[variable["name"]] = run_as_grafana(database, variable["query"])
        for panel in dashboard["panels"]:
            [target] = panel["targets"]
            rows[panel["title"]] = found = run_as_grafana(database, target["rawSql"])
            assert target["format"] == "table" or {"time", "metric", "value"} == set(found[0])

    def values(title, *columns):
        return [tuple(row[column] for column in columns or row) for row in rows.pop(title)]

    assert values("repository") == [(REPOSITORY,)]
    assert values("branch") == [("main",)]
    assert values("target") == [("gfx90a",), ("gfx942",)]
    assert values("Open hazards") == [(2,)]
    assert values("Kernels by latest verdict") == [(2, 2, 0)]
    by_target = values("Open hazards by target", "metric", "value")
    assert by_target[0] == ("gfx942", 1) and by_target[-2:] == [("gfx90a", 1), ("gfx942", 1)]
    by_kind = values("Open hazards by kind", "value")
    assert (len(by_kind), by_kind[0], by_kind[-1]) in [(30, (1,), (2,)), (31, (1,), (2,))]
    assert values("Newly introduced", "kernel", "author") == [("stays", "author2")] * 2 + [
        ("fixed", "author1")
    ]
    assert values("Recently fixed", "kernel", "pull_request") == [("fixed", "102")]
    assert sum(count for count, in values("Jobs by outcome", "value")) == 4
    assert all(seconds >= 0 for seconds, in values("Median seconds from submission to report", "value"))
    assert values("Recent jobs", "pull_request") == [("9",), (None,), (None,), (None,)]
    assert rows == {}
