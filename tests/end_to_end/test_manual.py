"""Holds README.md and docs/ against the product. service/test_pages.py runs the pages that need a server."""
import functools
import os
import re

import pytest

import manual
import programs
from manual import FENCE, PAGES, ROOT, needs_server
from replays import collect
from sources import HAZARD, kernels_of

EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# The kernel round each example of docs/hazards.md, which describes it.
FRAME = """.amdgcn_target "amdgcn-amd-amdhsa--{target}"
.text
.globl k
.p2align 8
.type k,@function
k:
s_load_dwordx4 s[4:7], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 256, v1
{wait}
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_group_segment_fixed_size 512
.amdhsa_private_segment_fixed_size 16
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 16
.amdhsa_next_free_sgpr 16
{layout}
.end_amdhsa_kernel
"""
HIP_FRAME = """#include <hip/hip_runtime.h>
#include <string>
template <typename Body> __global__ void each(Body body) { body(threadIdx.x); }
int main(int, char** argv) {
  int* data;
  hipStream_t first, second;
  hipMalloc(&data, 1024);
  hipStreamCreate(&first);
  hipStreamCreate(&second);
  CASES
}
"""
LAUNCH = """version: 1
buffers:
  data: {{type: u32, shape: [1024], role: scratch}}
  out: {{type: u32, shape: [128], role: {role}}}
launches:
  - {{grid: {grid}, block: {block}, arguments: [pointer: data, pointer: out]}}
"""


@pytest.mark.parametrize("page", [page for page in PAGES if manual.steps(page) and not needs_server(page)],
                         ids=lambda page: page.name)
def test_commands_print_what_the_page_shows(wavegate, request, tmp_path, page):
    library = tmp_path / "library"
    if any("$LIBRARY" in command for command, _ in manual.steps(page)):
        library.mkdir()
        for file in request.getfixturevalue("corpus").glob("hipblaslt/*HH_HH_HA_Bias_SAV_Type*Bjlk*gfx90a.*"):
            (library / file.name).symlink_to(file)
    environment = {**os.environ, "LIBRARY": str(library)}
    if any("hipcc" in command for command, _ in manual.steps(page)):
        environment["PATH"] = f"{request.getfixturevalue('hip') / 'bin'}:{os.environ['PATH']}"
    manual.run(page, tmp_path, wavegate.path, environment)


def test_stale_output_is_noticed():
    output = "first\n\n  second  line\nthird\n"
    assert manual.shows("first\n...\nthird\n", output) and manual.shows("...\nsecond ...\n...\n", output)
    assert not any(manual.shows(stale, output) for stale in ("", "first\nthird\n", "...\nsecond\n...\n"))


@EACH_PAGE
def test_every_command_and_option_that_is_mentioned_exists(wavegate, page):
    @functools.cache
    def help_of(*words):
        return wavegate.run(*words, "--help").stdout

    def commands_of(*words):
        return re.findall(r"^  ([a-z][a-z-]*)\b", help_of(*words).partition("Subcommands:")[2], re.M)

    text = page.read_text().replace("\\\n", " ")
    prose = FENCE.sub("", text)
    code = [line for kind, block in FENCE.findall(text) for line in block.splitlines()
            if kind == "sh" or (kind == "console" and line.startswith("$ "))]
    code += re.findall(r"^    \S.*", prose, re.M) + re.findall(r"`([^`\n]+)`", prose)
    for line in code:
        for rest in re.findall(r"(?:^ *|bin/|[$(;|&] *)wavegate ([a-z][^|;&#)]*)", line):
            words, path = rest.split(), []
            if words[0] not in commands_of() and "serve" not in commands_of():
                continue  # This build has no service.
            while words and words[0] in commands_of(*path):
                path.append(words.pop(0))
            assert path, f"no such command: {line}"
            for option in re.findall(r"(?<!\S)--[a-z][a-z0-9-]*", re.sub("'.*?'", "", rest)):
                assert re.search(option + r"(?![a-z-])", help_of(*path)), f"no {option}: {line}"


@EACH_PAGE
def test_links_and_paths_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text())
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCE.sub("", target.read_text()), re.M)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{name}#{anchor}"
    for path in re.findall(r"(?<![\w/.-])(?:analyzers|deploy|examples|tests)/[\w./-]*\w(?![\w.-]*\*)", prose):
        assert (ROOT / path).exists(), path


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in PAGES[0].read_text()] == []


def hazard_examples():
    sections = re.findall(r"^## `([a-z-]+)`\n(.*?)(?=^## |\Z)", (ROOT / "docs" / "hazards.md").read_text(),
                          re.M | re.S)
    return [pytest.param(kind, *FENCE.search(text).groups(), id=kind) for kind, text in sections]


def test_every_kind_of_hazard_has_an_example():
    source = (ROOT / "common" / "kinds" / "finding_kinds.h").read_text()
    kinds = re.findall(r'\{Kind::\w+, "([\w-]+)"', source)
    assert sorted(example.id for example in hazard_examples()) == sorted(kinds)


def without(patch, left_out):
    return "\n".join(line[1:] for line in patch.splitlines() if not line.startswith(left_out))


@pytest.mark.parametrize("left_out", "+-")
def test_an_example_in_hip_has_its_hazard_until_it_is_fixed(wavegate, hip, tmp_path, left_out):
    patches = {kind: patch for kind, heading, patch in (example.values for example in hazard_examples())
               if heading == "diff hip"}
    cases = "".join(f'if (argv[1] == std::string("{kind}")) {{\n{without(patch, left_out)}\n}}\n'
                    for kind, patch in patches.items())
    (tmp_path / "main.hip").write_text(HIP_FRAME.replace("CASES", cases))
    program = programs.build(hip, tmp_path / "main.hip", tmp_path / "main", "--offload-arch=gfx942")
    for kind in patches:
        report, _ = programs.run(wavegate, tmp_path, [program, kind], status=1 if left_out == "+" else 0)
        assert {finding["kind"] for finding in collect(report, "findings")} <= {kind}


@pytest.mark.parametrize("kind, heading, patch",
                         [example for example in hazard_examples() if example.values[1] != "diff hip"])
def test_an_example_has_its_hazard_until_it_is_fixed(wavegate, tmp_path, kind, heading, patch):
    target = heading.split()[1]
    is_gfx9 = target.startswith("gfx9")
    grid = 2 if "s2," in patch else 1
    (tmp_path / "launch.yaml").write_text(LAUNCH.format(
        role="output" if "s[6:7]" in patch else "scratch", grid=grid, block=128 // grid))

    def kinds(left_out):
        body = without(patch, left_out)
        (tmp_path / "k.s").write_text(FRAME.format(
            target=target, body=body, wait="s_wait_idle" if target.startswith("gfx12") else "s_waitcnt 0",
            layout=".amdhsa_accum_offset 16" * is_gfx9))
        analysis = "--launch=launch.yaml" if is_gfx9 else "--only=static"
        report = wavegate.check("k.s", analysis, "--info", cwd=tmp_path)
        assert collect(report, "gaps") == []
        return {finding["kind"] for finding in collect(report, "findings")}

    assert (kinds("+"), kinds("-")) == ({kind}, set())


def test_the_table_of_targets_says_what_each_supports(wavegate, tmp_path):
    (tmp_path / "k.s").write_text(HAZARD)
    known = set(re.findall(r"gfx[\w-]+", wavegate.refusal(tmp_path / "k.s", "--arch=none")))
    page = (ROOT / "docs" / "targets.md").read_text()
    table = re.findall(r"^\|[^|]+\| (gfx[^|]+) \|[^|]+\| (Yes|No) \|", page, re.M)
    replays = {name: cell == "Yes" for names, cell in table for name in names.split(", ")}
    assert set(replays) == known
    for target, is_replayed in replays.items():
        layout = ".amdhsa_accum_offset 16" if re.match("gfx(90a|94|95|9-4)", target) else ""
        (tmp_path / "k.s").write_text(FRAME.format(target=target, wait="", body="", layout=layout))
        (kernel,) = kernels_of(wavegate.check(tmp_path / "k.s", "--grid=1", "--block=64"))
        assert (kernel["gaps"] == []) == is_replayed, target
