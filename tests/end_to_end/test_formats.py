"""The report's formats, read by the programs that users read them with, and suppression files."""
import json
import re
import subprocess
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest

from sources import CLEAN, HAZARD, UNDECODABLE, assemble, kernels_of, verdicts, write


def suppressions(folder, *entries):
    path = folder / "suppressions.yaml"
    path.write_text(f"version: 1\nsuppressions: {json.dumps(entries)}\n")
    return path


def test_suppression_survives_an_edit_and_goes_stale_with_the_fix(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"k": HAZARD})
    fingerprint = kernels_of(wavegate.check(source, status=1))[0]["findings"][0]["fingerprint"]
    known = ["--suppressions", suppressions(tmp_path, {"fingerprint": fingerprint, "reason": "v2 is unused"})]

    write(source, {"k": "s_mov_b32 s4, 1\n" + HAZARD})
    report = wavegate.check(source, *known, status=0)
    assert kernels_of(report)[0]["findings"][0]["suppressionReason"] == "v2 is unused"
    assert (report["summary"]["errors"], report["summary"]["suppressed"]) == (0, 1)
    assert report["staleSuppressions"] == []

    write(source, {"k": CLEAN})
    assert wavegate.check(source, *known, status=0)["staleSuppressions"][0]["fingerprint"] == fingerprint
    assert re.search(f"stale suppression: .*{fingerprint}", wavegate.run("check", source, *known).stdout)


def test_kernel_pattern_suppresses_findings_but_not_gaps(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"old_1": HAZARD, "old_2": UNDECODABLE, "new": HAZARD})
    known = suppressions(tmp_path, {"kernel": "old_*", "reason": "retired"})
    report = wavegate.check(source, "--suppressions", known, status=1)
    assert verdicts(report) == {"old_1": "CLEAN", "old_2": "INCONCLUSIVE", "new": "HAZARD"}


@pytest.fixture
def sarif(wavegate, tmp_path):
    """A log with a hazard, a suppressed one, a gap, a refused file and a stale suppression."""
    write(tmp_path / "my kernels #1.s", {"bad": HAZARD, "known": HAZARD, "odd": UNDECODABLE})
    (tmp_path / "empty.co").touch()
    known = suppressions(tmp_path, {"kernel": "known", "reason": "accepted"},
                         {"kernel": "gone", "reason": "r"})
    process = wavegate.run("check", ".", "--suppressions", known, "--format", "sarif", status=2, cwd=tmp_path)
    return json.loads(process.stdout)


def test_sarif_places_and_labels_each_result(sarif, tmp_path):
    run = sarif["runs"][0]
    bad, odd = run["results"]
    place = bad["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20kernels%20%231.s"
    lines = (tmp_path / unquote(place["artifactLocation"]["uri"])).read_text().splitlines()
    assert lines[place["region"]["startLine"] - 1].startswith("v_add_f32")
    assert (bad["ruleId"], bad["level"], bad["suppressions"]) == ("read-before-wait", "error", [])
    assert odd["ruleId"] == "inconclusive"
    invocation = run["invocations"][0]
    assert not invocation["executionSuccessful"]
    assert "empty.co" in invocation["toolExecutionNotifications"][0]["message"]["text"]
    assert "gone" in invocation["toolConfigurationNotifications"][0]["message"]["text"]


def test_sarif_has_what_code_scanning_needs(wavegate, tmp_path):
    def run_on(kernels):
        binary = assemble(write(tmp_path / "a.s", kernels), tmp_path / "a.co")
        return json.loads(wavegate.run("check", binary, "--format", "sarif", status=1).stdout)["runs"][0]

    def alerts(run):
        return {result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}

    run = run_on({"a": HAZARD, "b": HAZARD, "odd": UNDECODABLE})
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for part in "shortDescription", "fullDescription", "help":
        assert all(rule[part]["text"] for rule in rules.values())
    for result in run["results"]:
        assert result["ruleId"] in rules
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 1
    assert len(alerts(run)) == 3 and alerts(run_on({"b": "s_nop 0\n" + HAZARD})) < alerts(run)


def test_sarif_follows_its_schema(sarif, wavegate, tmp_path):
    path = wavegate.path.parents[1] / "sarif-schema.json"
    if not path.exists():
        pytest.skip(f"{path} is missing; tests/run obtains it")
    schema = json.loads(path.read_text(encoding="utf-8-sig"))
    jsonschema.validate(sarif, schema)
    pair = [write(tmp_path / f"{fault}.s", {"j": CLEAN, "k": CLEAN, fault: HAZARD}) for fault in "jk"]
    jsonschema.validate(json.loads(wavegate.run("diff", *pair, "--format", "sarif", status=1).stdout), schema)
    sarif["runs"][0]["results"][0]["level"] = "fatal"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(sarif, schema)


@pytest.mark.parametrize("name", ["@octocat", "#12", "<img src=x>", "[a](b)", "a|b", "`` x `", "**a**",
                                  "www.example.com", ":smile:", "a_b_ _c_", "&amp;"])
def test_markdown_keeps_users_text_as_text(wavegate, tmp_path, name):
    source = write(tmp_path / "a.s", {name: HAZARD})
    markdown = wavegate.run("check", source, "--grid=1", "--block=64", "--format=markdown", status=1).stdout
    html = subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink"], input=markdown,
                          capture_output=True, text=True, check=True).stdout
    page = ElementTree.fromstring(f"<body>{html}</body>")
    assert "".join(page.find("h4").itertext()).startswith(name + " (gfx942")
    assert not {node.tag for node in page.iter()} & {"a", "img", "em"}
    assert len(page.findall("table/tbody/tr/td")) == 6 + 4  # Its cause, and its replay.
    outside_code = re.sub(r"<code.*?</code>|<[^>]*>", " ", html, flags=re.S)
    assert not re.search(r"[@#&`]|:\w+:", outside_code)


def test_bytes_that_are_not_text_reach_no_terminal(wavegate, tmp_path):
    source = write(tmp_path / "caf\udce9\x1b[2J.s", {"k\x1b[31m\udcff": HAZARD})
    for form in "text", "json", "markdown", "sarif":
        assert "\x1b" not in wavegate.run("check", source, "--format", form, status=1).stdout
    source.write_bytes(b'.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\nv_bogus \x1b[2J // \xe9\n')
    assert "\x1b" not in wavegate.refusal(source)


def test_race_log_has_a_record_for_a_race_between_waves(wavegate, cases):
    log = wavegate.run("check", cases / "gfx90a-barrier-without-wait.bad.s", "--grid", 1, "--block", 128,
                       "--format", "race-log", status=1).stdout
    assert re.match(r"RACE kernel=k symbol=k dispatch=1 type=LDS access=(read|write) reg=\d+ wave=\d "
                    r"lane=\d+ wg=0,0,0 conflict=unknown\nRace on LDS byte \d+ ", log)
    assert sorted(re.findall(r"==> 0x\w+ (\w+)", log)) == ["ds_read_b32", "ds_write_b32"]
    assert log.endswith("END_RACE\n")
