"""Builds the HIP programs of tests/programs, and runs them under `wavegate run`."""
import json
import re
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "programs"


def build(hip, source, program, *options):
    subprocess.run([hip / "bin/hipcc", "-O2", "-gline-tables-only", "-Wno-unused-result", *options, source,
                    "-o", program], check=True)
    return program


def line(word):
    """The file's name and the line that a comment marks with @word."""
    (place,) = [(path.name, number) for path in FOLDER.iterdir() if path.is_file()
                for number, text in enumerate(path.read_text().splitlines(), 1)
                if re.search(rf"(//|#) @{word}$", text)]
    return place


def line_text(word):
    return "{}:{}".format(*line(word))


def place(location):
    return Path(location["file"]).name, location["line"]


def run(wavegate, folder, command, *options, status, **settings):
    """Returns the report, and the process with the program's own output."""
    report = folder / "report.json"
    process = wavegate.run("run", "--format=json", "--output", report, *options, "--", *command, **settings)
    assert process.returncode == status, process.stdout[-2000:] + process.stderr[-2000:] + report.read_text()
    return json.loads(report.read_text()), process


def reasons(report):
    gaps = [gap for file in report["files"] for kernel in file["kernels"] for gap in kernel["gaps"]]
    return [gap["reason"] for gap in report["run"]["gaps"] + gaps]
