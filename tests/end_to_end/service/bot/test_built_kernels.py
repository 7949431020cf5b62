"""Kernels that a workflow or another CI has built."""
import os
import shutil
import subprocess

import pytest
import sources
import yaml
from harness import ENVIRONMENT, ROOT, WAVEGATE
from kernels import BAD, CLEAN, GOOD, LAUNCH, RACY
from repository import NAME, zipped

CONFIG = ".wavegate.yaml"
BUILT = "version: 1\nartifacts: {workflow: kernels.yml, paths: [generator]}\n"


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    return {source: sources.assemble(source, folder / f"{source.stem}.co") for source in (CLEAN, RACY)}


def test_artifacts_fail_a_generators_change_and_its_fix_turns_the_same_comment_green(project, hub, objects):
    def library(source):
        return {"lib/gemm.co": objects[source], "lib/same.co": objects[RACY]}

    base = project.seed({CONFIG: BUILT + "launch: launch.yaml\nshapes: 32x32x96\n", "launch.yaml": LAUNCH})
    pull = project.open({"generator/waits.py": "late"})
    assert project.verdict(pull) == (None, "waiting for kernels to be built") and not pull.comments
    project.build(
        pull.head,
        {
            f"wavegate-{base}-gfx950": library(CLEAN),
            "logs": b"no zip",
            f"wavegate-{pull.head}-gfx950": library(RACY),
        },
    )
    assert project.verdict(pull) == ("failure", "4 new hazards")
    [comment] = project.comments(pull)
    for shown in "gfx950/lib/gemm.co", "only waits", "RACE kernel=gemm", "32x32x96":
        assert shown in project.text(pull)
    assert "same.co" not in project.text(pull) and len(hub.storage.requests) == 2

    project.push(pull, {"generator/waits.py": "early"})
    assert "waiting" in project.text(pull)
    # This time the merge base's come from its own run, which feeds the history too.
    project.build(base, {f"wavegate-{base}": library(CLEAN)}, event="push")
    assert project.server.get("/v1/jobs?labels.branch=main")["jobs"][0]["summary"]["kernels"] == 2
    fixed = sources.write(objects[RACY].with_name("new.s"), {"new": sources.CLEAN}, "gfx950")
    project.seed({CONFIG: BUILT})
    project.build(pull.head, {f"wavegate-{pull.head}": {**library(CLEAN), "new.s": fixed}})
    assert project.verdict(pull) == ("success", "no new hazard") and "✅" in project.text(pull)
    assert [one["id"] for one in project.comments(pull)] == [comment["id"]]
    assert project.verdict(project.open({"docs/a.md": "Words"})) == ("success", "no kernel changed")


def test_artifacts_that_cannot_be_used_are_never_green(start):
    project = start("--max-unpacked-bytes", "1MiB")
    base = project.seed({CONFIG: BUILT})
    pull = project.open({"generator/a.py": ""})
    good = {"a.s": GOOD}
    for cause, files, options in [
        ("has expired", good, {"expired": True}),
        ("ended as failure", good, {"conclusion": "failure"}),
        ("the digest", good, {"digest": "sha256:00"}),
        ("not a sound zip file", zipped(good)[:-30], {}),
        ("leads out of it", {"../a.s": GOOD}, {}),
        ("limit of 1048576 unpacked bytes", {"a.co": bytes(50 << 20)}, {}),
        ("limit of 20000 entries", {f"{i}.s": "" for i in range(20_001)}, {}),
        ("holds no code object", {"build.log": "Done"}, {}),
        (f"no artifact named wavegate-{base}", good, {}),
    ]:
        project.build(pull.head, {f"wavegate-{pull.head}": files}, **options)
        assert project.verdict(pull) == ("failure", "inconclusive") and cause in project.text(pull)


def test_submit_reports_to_the_pull_request(project, objects):
    project.seed({CONFIG: "version: 1\nsubmissions: [{name: jenkins, paths: generator}]\n"})
    pull = project.open({"generator/a.py": ""})
    assert project.verdict(pull)[0] is None
    token = {"WAVEGATE_TOKEN": project.server.new_token("ci", "SUBMIT")}

    def submit(source, *flags, status):
        process = project.server.cli("submit", objects[source], *flags, status=status, **token)
        project.settle()
        return process.stderr

    flags = "--baseline", objects[CLEAN], "--commit", pull.head, "--pr-name", "jenkins"
    assert "/pull/1" in submit(RACY, "--pr", f"{NAME.upper()}#1", *flags, status=1)
    assert project.verdict(pull) == ("failure", "4 new hazards") and "only waits" in project.text(pull)
    submit(CLEAN, "--pr", f"https://github.test/{NAME}/pull/1/files", *flags, status=0)
    assert project.verdict(pull) == ("success", "no kernel changed")

    project.push(pull, {"generator/a.py": "more"})
    assert "the head of the pull request is" in submit(
        CLEAN, "--pr", 1, "--repository", NAME, *flags, status=2
    )
    assert "404" in submit(CLEAN, "--pr", f"{NAME}#2", *flags, status=2)
    other = project.server.create(RACY, labels={"repository": "octo/secret"})
    assert "another repository" in submit(
        CLEAN, "--pr", f"{NAME}#1", "--baseline-job", other, "--commit", pull.head, status=2
    )
    assert "--baseline" in submit(CLEAN, "--pr", f"{NAME}#1", status=2)
    assert "OWNER/NAME" in submit(CLEAN, "--pr", 1, *flags, status=2)
    assert project.verdict(pull)[0] is None


def test_the_action_submits_what_a_workflow_built(project, tmp_path):
    pull = project.open({"generator/a.py": ""})
    for side, text in {"base": GOOD, "the head": BAD}.items():
        (tmp_path / side).mkdir()
        (tmp_path / side / "k.s").write_text(text)
    action = yaml.safe_load((ROOT / "deploy" / "github-action" / "action.yml").read_text())
    [step] = action["runs"]["steps"]
    values = {
        **{f"inputs.{name}": entry.get("default") for name, entry in action["inputs"].items()},
        "inputs.server": project.server.grpc,
        "inputs.token": project.server.new_token("actions", "SUBMIT"),
        "inputs.tls": "false",
        "inputs.base": "base",
        "inputs.head": "the head",
        "inputs.options": "--kernel *\n--only static",
        "github.repository": NAME,
        "github.event.pull_request.number": "1",
        "github.event.pull_request.head.sha": pull.head,
    }
    variables = {name: values[text.strip("${} ")] for name, text in step["env"].items()}
    variables["PATH"] = f"{WAVEGATE.parent}{os.pathsep}{os.environ['PATH']}"
    variables["GITHUB_STEP_SUMMARY"] = tmp_path / "summary"
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]], cwd=tmp_path, env=ENVIRONMENT | variables, check=True
    )
    project.settle()
    assert project.verdict(pull) == ("failure", "1 new hazard")
    assert "HAZARD" in (tmp_path / "summary").read_text()


def test_actionlint_accepts_the_action_and_the_example_workflows(tool, tmp_path):
    examples = ROOT / "examples" / "rocm-libraries"
    (tmp_path / ".git").mkdir()
    shutil.copytree(examples / "workflows", tmp_path / ".github" / "workflows")
    shutil.copytree(ROOT / "deploy" / "github-action", tmp_path / ".github" / "actions" / "wavegate")
    process = subprocess.run([tool("actionlint"), "-verbose"], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0 and "Found 0 errors in 2 files" in process.stderr, process.stdout
    workflow = yaml.safe_load((examples / "wavegate.yaml").read_text())["artifacts"]
    triggers = yaml.safe_load((examples / "workflows" / workflow["workflow"]).read_text())[True]
    assert triggers["pull_request"]["paths"] == workflow["paths"]
