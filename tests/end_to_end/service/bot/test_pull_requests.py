"""From changed files to a comment, a check and a suggestion."""
import re

import pytest
import sources
from harness import ROOT
from kernels import BAD, CLEAN, GOOD, RACY, TARGET
from project import KERNEL, LATE_WAIT, rendered
from repository import Link, sha1
from sources import HAZARD


def apply(review, text):
    """As GitHub's button does."""
    lines = text.splitlines(keepends=True)
    for comment in sorted(review["comments"], key=lambda comment: -comment["line"]):
        suggestion = rendered(comment["body"]).find("pre/code[@class='language-suggestion']").text or ""
        lines[comment.get("start_line", comment["line"]) - 1:comment["line"]] = [suggestion]
    return "".join(lines)


def test_a_late_wait_fails_and_its_suggested_fix_turns_the_same_comment_green(start, hub):
    project = start(gists=True)
    project.seed(LATE_WAIT)
    pull = project.open({KERNEL: RACY})
    assert project.verdict(pull) == ("failure", "4 new hazards")
    lines = RACY.read_text().splitlines()
    marked = [
        (one["path"], lines[one["start_line"] - 1].strip()) for one in project.check(pull)["annotations"]
    ]
    assert marked == [(KERNEL, "v_cvt_pk_bf16_f32 v40, v28, v29")]

    [comment] = project.comments(pull)
    page = rendered(comment["body"])
    assert page.find("h2").text == "❌ wavegate: 4 new hazards"
    rows = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert ["gemm", "gfx950", KERNEL, "only waits", "static pass, 2 replays", "HAZARD"] in rows
    assert ["32x32x32", "0", "validated", "0", "validated", "bit-identical"] in rows
    assert ["32x32x96", "0", "validated", "4", "validated", "bit-identical"] in rows
    assert page.find("pre/code").text.startswith("RACE kernel=gemm symbol=gemm dispatch=1 type=VGPR")
    head, base = (
        project.server.get("/v1/jobs?labels.pull_request=1")["jobs"][0],
        project.repo.branches["main"],
    )
    [kernel] = sources.kernels_of(project.server.report(head["id"]))
    assert kernel["codeSha256"] in comment["body"] and base in comment["body"]
    path = f"/jobs/{head['id']}/compare/{head['labels']['baseline_job']}"
    assert [link.get("href") for link in page.iter("a")] == [
        "https://wavegate.test" + path,
        hub.gists[0]["html_url"],
    ]

    # The manual shows this very comment.
    assert comment["body"].partition("<details>")[0] in (ROOT / "docs" / "bot-comment.md").read_text()

    [review] = pull.reviews
    project.push(pull, {KERNEL: apply(review, RACY.read_text())})
    assert project.verdict(pull) == ("success", "no kernel changed")  # It restores the base.
    assert not project.check(pull)["annotations"]
    assert [one["id"] for one in project.comments(pull)] == [comment["id"]]
    assert "✅ wavegate: no kernel changed" in project.text(pull) and pull.head in project.text(pull)
    project.push(pull, {KERNEL: CLEAN.read_text().replace("  s_barrier ", "  s_nop 0\n  s_barrier ", 1)})
    assert "✅ wavegate: no new hazard" in project.text(pull) and len(pull.reviews) == 1


def test_the_merge_base_is_compared_and_a_fix_is_credited(project):
    branch_point = project.seed({**LATE_WAIT, KERNEL: RACY})
    project.seed({KERNEL: CLEAN, "kernels/other.s": BAD})
    pull = project.open({KERNEL: CLEAN}, parent=branch_point)
    assert project.verdict(pull) == ("success", "no new hazard, 4 hazards fixed")
    assert "The first race that was fixed" in project.text(pull) and "other.s" not in project.text(pull)


def test_no_kernel_change_gets_no_comment(project):
    project.seed({"a.s": BAD})
    for change in {"README.md": "More\n"}, {"a.s": "// A remark.\n" + BAD}, {"a.s": None, "moved/b.s": BAD}:
        pull = project.open(change)
        assert project.verdict(pull) == ("success", "no kernel changed") and not pull.comments


def test_added_renamed_and_deleted_files(project, tmp_path):
    def source(name, body):
        return sources.write(tmp_path / f"{name}.s", {name: body})

    project.seed(
        {"old/renamed.s": source("renamed", HAZARD).read_text(), "deleted.s": source("gone", HAZARD)}
    )
    pull = project.open(
        {
            "old/renamed.s": None,
            "new/name.s": source("renamed", "v_mov_b32 v5, 0\n" + HAZARD),
            "deleted.s": None,
            "added.co": sources.assemble(
                source("added", "ds_read_b32 v3, v0\nv_mov_b32 v4, v3\n"), tmp_path / "a.co"
            ),
        }
    )
    assert project.verdict(pull) == ("failure", "1 new hazard, 1 hazard fixed")
    rows = rendered(project.comment(pull)).find("table/tbody")
    assert {"".join(row[2].itertext()): (row[3].text, "".join(row[5].itertext())) for row in rows} == {
        "added.co": ("added", "HAZARD"),
        "deleted.s": ("removed", "CLEAN"),
        "new/name.s": ("more than waits", "CLEAN"),
    }
    assert project.verdict(project.open({"deleted.s": None})) == ("success", "no new hazard, 1 hazard fixed")


def test_a_change_to_an_included_file_checks_its_includers(project):
    includer = TARGET + sources.kernel("k", '.include "body.s"')
    project.seed(
        {
            ".wavegate.yaml": "version: 1\npaths: kernels\ninclude: [common]\n",
            "kernels/k.s": includer,
            "kernels/body.s": '.include "load.inc"\n',
            "common/load.inc": sources.CLEAN,
        }
    )
    pull = project.open({"common/load.inc": HAZARD})
    assert project.verdict(pull) == ("failure", "1 new hazard") and "\nNot checked" not in project.text(pull)
    assert [(one["path"], one["start_line"]) for one in project.check(pull)["annotations"]] == [
        ("common/load.inc", 2)
    ]
    assert apply(pull.reviews[0], HAZARD).split() == sources.CLEAN.split()


def test_a_fix_outside_the_diff_is_in_the_comment_alone_and_leaves_old_hazards(project):
    old = "global_load_dword v6, v[0:1], off\nv_mov_b32 v7, v6\n"
    rest = "v_mov_b32 v5, 0\n" * 10 + "v_add_f32 v2, v1, v1\n"
    project.seed({"a.s": TARGET + sources.kernel("k", old + rest)})
    pull = project.open({"a.s": TARGET + sources.kernel("k", old + "ds_read_b32 v1, v0\n" + rest)})
    patch = rendered(project.comment(pull)).find("pre/code[@class='language-diff']").text
    assert re.findall(r"^\+\s*(s_.*)", patch, re.M) == ["s_waitcnt lgkmcnt(0)"] and not pull.reviews
    assert "still have 1 earlier finding" in project.text(pull)


def test_a_kernel_past_the_3000th_file_is_checked(project, hub):
    hub.tree_limit = 1000
    project.seed({"z/last.s": GOOD})
    pull = project.open({**{f"docs/{i % 4}/{i}.md": str(i) for i in range(3000)}, "z/last.s": BAD})
    assert project.verdict(pull) == ("failure", "1 new hazard")
    assert [one["path"] for one in project.check(pull)["annotations"]] == ["z/last.s"]
    assert len(hub.calls_of("git/get-blob")) == 2 and not pull.reviews


@pytest.mark.parametrize(
    "content, cause",
    [
        (BAD + "v_no_such_thing\n", "invalid instruction"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"),
        (TARGET + sources.kernel("k", sources.UNDECODABLE), "inconclusive now"),
        (Link(b"/etc/elsewhere.s"), "symbolic link"),
        (b"too large", "up to 100 MB"),
    ],
    ids=["syntax", "lfs", "undecodable", "link", "large"],
)
def test_what_cannot_be_checked_is_never_green(project, hub, content, cause):
    hub.oversized_blobs.add(sha1(b"too large"))
    project.seed({"a.s": BAD})
    pull = project.open({"a.s": content})
    assert project.verdict(pull) == ("failure", "inconclusive")
    assert re.search(f"Not checked: .*{cause}", project.text(pull))


def test_more_than_the_server_takes_is_never_green(start):
    project = start("--max-unpacked-bytes", 1000)
    pull = project.open({f"{i}.s": f"// {i}\n" + GOOD for i in range(5)})
    assert project.verdict(pull) == ("failure", "inconclusive") and "4.s cannot be read" in project.text(pull)
    project.seed({".wavegate.yaml": "version: 1\nlaunch: z.yaml\n"})
    pull = project.open({"z.yaml": "#" * 1_000_000, **{f"{i}.s": GOOD for i in range(100)}})
    assert project.verdict(pull) == ("failure", "inconclusive") and "67108864 bytes" in project.text(pull)


def test_mending_a_file_that_did_not_assemble_passes(project):
    project.seed({"a.s": GOOD + "v_no_such_thing\n"})
    pull = project.open({"a.s": GOOD})
    assert project.verdict(pull) == ("success", "no new hazard")
    assert "a.s could not be checked before" in project.text(pull)


def test_a_great_many_hazards_fit_in_the_comment(start, hub):
    project = start(gists=True)
    names = [f"Cijk_{i}_" + "MT256x256_" * 50 for i in range(80)]
    body = "".join(f"ds_read_b32 v{i}, v0\nv_mov_b32 v7, v{i}\ns_waitcnt lgkmcnt(0)\n" for i in range(1, 6))
    pull = project.open({"many.s": TARGET + "".join(sources.kernel(name, body * 4) for name in names)})
    assert project.verdict(pull) == ("failure", "1600 new hazards")
    assert len(project.check(pull)["annotations"]) == 200
    page = rendered(project.comment(pull))
    assert "more than fits" in project.text(pull)
    [cause] = page.findall("table")[1].findall("tbody/tr")
    assert ["".join(cell.itertext()) for cell in cause][1:4] == ["new error", "1600", "80"]
    assert page.findall("ul/li/a")[-1].get("href") == hub.gists[0]["html_url"]


def test_names_paths_and_source_lines_stay_text(project):
    name = "@octocat #1 <img src=x> `|``` [a](http://a.test) </details> **b** :smile:"
    path = "@org/<b>|`x` [c](d) #2.s"
    body = "ds_read_b32 v1, v0 // ``` @octocat\nv_add_f32 v2, v1, v1 /*\n````\n!verify\n<img src=x>*/\n"
    pull = project.open(
        {path: TARGET + sources.kernel(name, body), "broken @octocat.s": "<img src=x> @octocat"}
    )
    assert project.verdict(pull) == ("failure", "1 new hazard")
    for markdown in project.comment(pull), pull.reviews[0]["comments"][0]["body"]:
        page = rendered(markdown)
        assert not {node.tag for node in page.iter()} & {"img", "b", "em"}
        assert all(link.get("href").startswith("https://wavegate.test/") for link in page.iter("a"))
        prose = [(node.tail or "") + ("" if node.tag == "code" else node.text or "") for node in page.iter()]
        assert not re.search(r"[@#`<|]|:\w+:", "".join(prose))
    cells = rendered(project.comment(pull)).find("table/tbody/tr")
    assert ["".join(cell.itertext()) for cell in cells][:3] == [name, "gfx942", path]
