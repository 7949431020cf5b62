"""Reads README.md and docs/, and runs their console blocks.

In a ```console block, a line that starts with "$ " is a command, and the lines after it are what it prints.
"..." stands for any text, over any number of lines if it stands alone. A page's commands share one shell.
"""
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.M | re.S)
SEPARATOR = "\x1e"


def steps(page):
    """Each command of the page's console blocks, with the output that the page shows."""
    blocks = [text for kind, text in FENCE.findall(page.read_text()) if kind == "console"]
    return [step for text in blocks
            for step in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M)]


def needs_server(page):
    return any(re.search(r"wavegate (?!check|diff|fix|inspect|run)[a-z]", command)
               for command, _ in steps(page))


def shows(shown, output):
    """Whether `shown` is `output`, but for elisions and the width of spaces."""
    def lines(text):
        return [" ".join(line.split()) for line in text.splitlines() if line.strip()]

    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
                      for line in lines(shown))
    return re.fullmatch(pattern, "".join(line + "\n" for line in lines(output))) is not None


def run(page, folder, wavegate, environment):
    """Runs the page in `folder`, beside a copy of examples/, and compares what each command prints."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    # The separator keeps the status, for a page that goes on with "echo $?".
    script = "".join(f"{command}\nstatus=$?; printf '{SEPARATOR}'; (exit $status)\n"
                     for command, _ in steps(page))
    environment = {**environment, "PATH": f"{wavegate.parent}:{environment['PATH']}"}
    process = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=600)
    for (command, shown), output in zip(steps(page), process.stdout.split(SEPARATOR)[:-1], strict=True):
        assert shows(shown, output), f"{page.name}: '{command}' prints:\n{output}"
