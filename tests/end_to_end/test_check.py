"""`wavegate check`: its arguments, its exit statuses and what it prints where."""
import hashlib
import os
import pty
import re
import shutil
import subprocess

import pytest

from sources import CLEAN, ENDLESS, HAZARD, UNDECODABLE, kernels_of, verdicts, write


def test_clean_report_has_every_summary_field_and_the_hashes(wavegate, tmp_path):
    source = write(tmp_path / "a b.S", {"k": CLEAN})
    report = wavegate.check(source, status=0)
    assert report["verdict"] == "CLEAN"
    text = "waits and LDS. Not checked: global memory and the output; nothing was replayed"
    assert report["summary"] == dict(kernels=1, replays=0, validated=0, mismatched=0, skipped=0,
                                     inconclusive=0, errors=0, warnings=0, suppressed=0,
                                     checked=dict(waits=1, lds=1, globalMemory=0, output=0, text=text))
    assert report["files"][0]["sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()
    process = wavegate.run("check", source, status=0)
    assert process.stderr == ""
    for fact in report["files"][0]["sha256"], kernels_of(report)[0]["codeSha256"], report["engineVersion"]:
        assert fact and fact in process.stdout


def test_text_marks_both_instructions_and_the_fix(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"k": HAZARD})
    line = source.read_text().splitlines().index("v_add_f32 v2, v1, v1") + 1
    text = wavegate.run("check", source, status=1).stdout
    assert f"\n{source}:{line}: error: " in text
    rows = [row.split() for row in text.splitlines()]
    producer = next(i for i, row in enumerate(rows) if row[:2] == ["producer", str(line - 1)])
    assert rows[producer + 1] == ["+", "add", "s_waitcnt", "lgkmcnt(0)"]
    assert rows[producer + 2][:2] == ["consumer", str(line)]


def test_text_names_the_calls_of_a_macro(wavegate, tmp_path):
    source = tmp_path / "a.s"
    source.write_text(".macro use\nv_mov_b32 v2, v1\n.endm\n.macro outer\nuse\n.endm\n"
                      "ds_read_b32 v1, v0\nouter\n")
    text = wavegate.run("check", source, "--arch=gfx942", status=1).stdout
    assert re.search("consumer: +in a macro called at line 5, from line 8\n", text)


@pytest.mark.parametrize("body, advice", [
    (UNDECODABLE, "check that the target"),
    ("s_load_dwordx2 s[4:5], s[0:1], 0\ns_waitcnt 0\ns_setpc_b64 s[4:5]", "branch to a label"),
    ("s_cbranch_scc0 1f\ns_endpgm\n1: s_nop 1\n.section .text.other,\"ax\"", "end every path"),
    ("ds_write_b32 v0, v0 gds", "no rule covers"),
    ("v_cubeid_f32 v0, v0, v0, v0", "--only static"),
])
def test_an_inconclusive_kernel_says_what_to_do_next(wavegate, tmp_path, body, advice):
    source = tmp_path / "a.s"
    source.write_text(write(source, {"k": body}, "gfx908").read_text().replace(".amdhsa_accum_offset 8", ""))
    assert re.search("next: +" + advice, wavegate.run("check", source, "--grid=1", "--block=64").stdout)


def test_table_of_shapes_has_one_entry_for_each_counter(wavegate, tmp_path):
    loads = "".join(f"ds_read_b32 v{i}, v0\n" for i in (1, 2, 3))
    source = write(tmp_path / "a.s", {"k": "v_mov_b32 v0, 0\n" + loads + "v_add3_u32 v4, v1, v2, v3"})
    text = wavegate.run("check", source, "--grid", 1, "--block", 64, status=1).stdout
    assert "  s_waitcnt lgkmcnt(0) and 2 other counts  " in text


def test_kernel_globs_select_and_may_precede_the_file(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"good_1": CLEAN, "bad": HAZARD, "other": CLEAN})
    report = wavegate.check("--kernel", "good_*", "--kernel", "o?her", source, status=0)
    assert list(verdicts(report)) == ["good_1", "other"]
    assert "absent" in wavegate.refusal(source, "--kernel", "absent")


def test_report_is_the_same_at_any_number_of_jobs(wavegate, tmp_path):
    for file in range(3):
        write(tmp_path / f"{file}.s", {f"k{i}": HAZARD if i % 7 == file else CLEAN for i in range(40)})
    reports = [wavegate.check(tmp_path, "--grid", 2, "--block", 64, "--jobs", jobs, status=1)
               for jobs in (1, 2, 7)]
    assert reports[0]["summary"]["replays"] == 120
    assert reports[0] == reports[1] == reports[2]


def test_directory_gives_each_kernel_file_once(wavegate, tmp_path):
    write(tmp_path / "b" / "deep" / "x.s", {"deep": HAZARD})
    write(tmp_path / "a.s", {"top": '.include "macros.s"'})
    (tmp_path / "macros.s").write_text(".macro unused\n.endm\n")
    write(tmp_path / ".git" / "x.s", {"hidden": HAZARD})
    (tmp_path / "README.md").write_text("not a kernel")
    shutil.copy("/bin/true", tmp_path / "host-program")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    (tmp_path / "c.s").symlink_to("a.s")
    report = wavegate.check(tmp_path, status=1)
    assert [kernel["name"] for kernel in kernels_of(report)] == ["top", "deep"]


def test_directory_passes_over_files_for_other_targets(wavegate, tmp_path):
    write(tmp_path / "a.s", {"wanted": CLEAN})
    other = write(tmp_path / "b.s", {"other": HAZARD}, "gfx90a")
    assert verdicts(wavegate.check(tmp_path, "--arch=gfx942", status=0)) == {"wanted": "CLEAN"}
    assert "is for gfx90a" in wavegate.refusal(other, "--arch=gfx942")


def test_nothing_to_check_is_bad_input(wavegate, tmp_path):
    assert "holds no code object" in wavegate.refusal(tmp_path)
    assert "No such file" in wavegate.refusal(tmp_path / "absent.co")
    assert "neither a file nor a pipe" in wavegate.refusal("/dev/zero")
    shutil.copy("/bin/true", tmp_path / "host-program")
    assert "host-program" in wavegate.refusal(tmp_path)


def test_bad_file_loses_no_other_result(wavegate, tmp_path):
    write(tmp_path / "good.s", {"k": CLEAN})
    (tmp_path / "cut.co").write_bytes(b"\x7fELF\x02\x01")
    report = wavegate.check(tmp_path, status=2)
    assert report["verdict"] == "INCONCLUSIVE"
    assert verdicts(report) == {"k": "CLEAN"}
    assert report["files"][0]["error"] in wavegate.refusal(tmp_path) and report["files"][0]["error"]


def test_includes_come_from_the_sources_folder_and_from_include_folders(wavegate, tmp_path):
    source = write(tmp_path / "src" / "a.s", {"k": '.include "parts/load.inc"\nv_add_f32 v2, v1, v1'})
    (tmp_path / "src" / "parts").mkdir()
    (tmp_path / "src" / "parts" / "load.inc").write_text('ds_read_b32 v1, v0\n.include "wait.inc"\n')
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "wait.inc").write_text("s_waitcnt lgkmcnt(LEFT)\n")
    assert "wait.inc" in wavegate.refusal(source)
    wavegate.check("-I", tmp_path / "lib", "--defsym", "LEFT=0", source, status=0)
    report = wavegate.check(f"-I{tmp_path}/lib", "--defsym", "LEFT=1", source, status=1)
    assert kernels_of(report)[0]["findings"][0]["producer"]["file"] == "parts/load.inc"


@pytest.mark.parametrize("arguments, cause", [
    (["--shape", "256x256"], "expected MxNxK"),
    (["--shape", "256", "256", "64"], "quote a shape"),
    (["--shape", __file__], "use --shapes"),
    (["--shapes", "256x256x64"], "use --shape 256x256x64"),
    (["--shapes", "absent.txt"], "absent.txt"),
    (["--launch", ""], "empty"),
    (["--grid", "1"], "--block"),
    (["--grid", "1", "--block", "64", "--launch", "x.yaml"], "excludes"),
    (["--jobs", "0"], "--jobs"),
    (["--solution", "-1"], "--solution"),
    (["--format", "xml"], "text|json"),
    (["--max-file-bytes", "lots"], "--max-file-bytes"),
    (["--frobnicate"], "--frobnicate"),
])
def test_usage_errors_name_the_cause(wavegate, tmp_path, arguments, cause):
    assert cause in wavegate.refusal(write(tmp_path / "a.s", {"k": CLEAN}), *arguments)


@pytest.mark.parametrize("flag, text, cause", [
    ("--shapes", "M,N,K\n#N/A,8,8\n8,8,8\n", "M is '#N/A'"),
    ("--suppressions", "version: 1\nsuppressions:\n\t- kernel: k\n", '"\\t- kernel: k"'),
])
def test_faults_that_are_hard_to_see_are_shown(wavegate, tmp_path, flag, text, cause):
    (tmp_path / "settings").write_text(text)
    assert cause in wavegate.refusal(write(tmp_path / "a.s", {"k": CLEAN}), flag, tmp_path / "settings")


def test_version_and_help(wavegate):
    assert wavegate.run("--version", status=0).stdout.startswith("wavegate ")
    assert "--shapes" in wavegate.run("check", "--help", status=0).stdout
    assert "check" in wavegate.run(status=2).stderr


@pytest.mark.parametrize("command", ["check", "diff", "fix", "inspect"])
def test_every_option_is_in_the_manual(wavegate, root, command):
    pages = [root / "docs" / f"{name}.md" for name in ("command-line", "limits", command)]
    manual = "".join(page.read_text() for page in pages if page.exists())
    words = wavegate.run(command, "--help").stdout.replace(",", " ").split()
    assert [word for word in words if word.startswith("--") and word not in manual] == []


def test_report_that_cannot_be_written_is_not_clean(wavegate, tmp_path):
    with open("/dev/full", "w") as full:
        command = [wavegate.path, "check", write(tmp_path / "a.s", {"k": CLEAN})]
        assert subprocess.run(command, stdout=full, stderr=subprocess.DEVNULL).returncode == 2


def test_progress_shows_on_a_terminal_only(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"slow": ENDLESS})
    arguments = ["check", source, "--grid", "1", "--block", "64", "--max-kernel-seconds", "1",
                 "--max-workgroup-steps", str(10**15)]
    assert wavegate.run(*arguments, status=3).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([wavegate.path, *arguments], stdout=subprocess.DEVNULL, stderr=terminal,
                   env={"TERM": "xterm"})
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert b"/1 kernels" in shown and shown.endswith(b"\r\x1b[K")
