"""The service checks what `wavegate run` captured, and never runs a program itself."""
from programs import FOLDER, build, run
from replays import collect


def test_submit_finds_what_the_run_found(wavegate, hip, server, tmp_path):
    program = build(hip, FOLDER / "faults.hip", tmp_path / "faults", "--offload-arch=gfx942")
    for scenario in "indirect", "missing_barrier":
        report, _ = run(wavegate, tmp_path, [program, scenario], "--capture", tmp_path / scenario, status=1)
        submitted = server.cli_json("submit", tmp_path / scenario, status=1)
        assert collect(submitted, "findings") == collect(report, "findings") != []
