"""A repository whose commits the tests submit."""
from datetime import datetime, timedelta, timezone

from kernels import STATIC
from sources import write

REPOSITORY = "example/kernels"
START = datetime.now(timezone.utc) - timedelta(days=30)


def sha(number):
    return f"{number:x}" * 40


class Commits:
    def __init__(self, server, folder):
        self.server = server
        self.folder = folder

    def submit(self, number, *paths, options=STATIC, **labels):
        """Checks files as that commit, and returns the job's id. A label of None is left out."""
        labels = {
            "repository": REPOSITORY,
            "branch": "main",
            "commit": sha(number),
            "commit_time": (START + timedelta(days=number)).isoformat(),
            "author": f"author{number}",
            "merged_pull_request": str(100 + number),
            **labels,
        }
        labels = {key: value for key, value in labels.items() if value is not None}
        job = self.server.create(*paths, options=options, labels=labels)
        assert self.server.job(job, wait=200)["state"] == "SUCCEEDED"
        return job

    def push(self, number, kernels, arch="gfx942", **more):
        """The same for a source with one kernel for each name and body."""
        return self.submit(number, write(self.folder / "kernels.s", kernels, arch), **more)

    def hazards(self, branch="main"):
        """Each hazard's kernel and the numbers of the commits where it came and went."""

        def number(commit):
            return commit and int(commit["sha"][0], 16)

        hazards = self.server.get(f"/v1/hazards?branch={branch}")["hazards"]
        rows = [(it["kernel"], number(it["firstCommit"]), number(it.get("fixedCommit"))) for it in hazards]
        return sorted(rows, key=lambda row: row[:2])
