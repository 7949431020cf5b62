#!/usr/bin/python3
"""Measures the service on loopback, against a PostgreSQL with its default, durable settings.

    tests/end_to_end/service/benchmark.py ~/.cache/wavegate-corpus [PART...]

PARTS names the parts, and the default is all.
docs/operations.md has the figures.
"""
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from commits import Commits  # noqa: E402
from harness import ROOT, WAVEGATE, Fleet, Postgres, children, wait_for  # noqa: E402
from kernels import library  # noqa: E402
from sources import CLEAN, HAZARD  # noqa: E402

PARTS = ["latency", "intake", "fairness", "scaling", "database", "large_source", "backfill"]
EXAMPLE = ROOT / "examples" / "late-wait"
SMALL = (EXAMPLE / "after.s", "--launch", EXAMPLE / "launch.yaml", "--shape", "64x64x96")
LIBRARY = "TensileLibrary_HH_HH_HA_Bias_SAV_Type_HH_HPA_Contraction_l_Ailk_Bljk_Cijk_Dijk_gfx90a.co"


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def spread(samples, scale=1000, unit="ms"):
    low, middle, high = (scale * pick(samples) for pick in (min, statistics.median, max))
    return f"{middle:.2f} {unit} (from {low:.2f} to {high:.2f}, n={len(samples)})"


def processor_seconds(pid):
    """Of a process and its children, living or dead."""
    ticks = 0
    for process in (pid, *children(pid)):
        try:
            ticks += sum(
                map(int, Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15])
            )
        except OSError:
            pass
    return ticks / os.sysconf("SC_CLK_TCK")


class Benchmark:
    def __init__(self, fleet, postgres, corpus):
        self.fleet = fleet
        self.postgres = postgres
        self.sweep = (corpus / "hipblaslt" / LIBRARY, "--shape", "256x256x300", "--no-cache")

    def serve(self, workers):
        return self.fleet.serve("--database", self.postgres.new_database(), "--workers", workers)

    def latency(self):
        server = self.serve(1)

        def delays():
            return [
                timed(lambda: server.cli("submit", *SMALL, "--no-cache", status=None))
                - timed(lambda: subprocess.run([WAVEGATE, "check", *SMALL], stdout=subprocess.DEVNULL))
                for _ in range(21)
            ]

        print("submit takes longer than check by", spread(delays()))
        upload = (
            f"POST /v1/blobs HTTP/1.1\r\nAuthorization: Bearer {server.token}\r\nContent-Length: 2\r\n\r\nx"
        )
        held = []
        for address, start in [(server.http, ""), (server.http, upload), (server.grpc, "")] * 200:
            held.append(socket.create_connection(tuple(address.split(":"))))
            held[-1].sendall(start.encode())
        print("  with 400 idle connections and 200 stalled uploads", spread(delays()))

    def create_small_jobs(self, server, count):
        request = {
            "inputs": [{"file": server.upload(SMALL[0])}],
            "options": {"only": "STATIC"},
            "noCache": True,
        }
        with ThreadPoolExecutor(4) as clients:
            return [
                job["id"] for job in clients.map(lambda _: server.post("/v1/jobs", request), range(count))
            ]

    def intake(self):
        server = self.serve(1)
        seconds = timed(lambda: self.create_small_jobs(server, 900))
        print(f"small jobs accepted a second, from 4 clients: {900 / seconds:.0f}")

    def fairness(self):
        server = self.serve(2)
        for _ in range(20):
            server.cli("submit", *self.sweep, "--no-wait")
        wait_for(lambda: server.metric("wavegate_kernels_total") > 0)
        token = server.new_token("developer", "SUBMIT")
        waits = []
        for _ in range(7):
            time.sleep(1.3)
            job = server.job(server.create(SMALL[0], token=token), wait=600)
            waits.append(
                (
                    datetime.fromisoformat(job["startTime"]) - datetime.fromisoformat(job["createTime"])
                ).total_seconds()
            )
        assert server.metric("wavegate_tasks_queued") > 0, "the sweep ended too soon"
        print("with a sweep queued, a single kernel starts after", spread(waits))

    def scaling(self):
        def sweep(server):
            jobs = [server.cli("submit", *self.sweep, "--no-wait").stdout.strip() for _ in range(2)]
            return [server.job(job, wait=600) for job in jobs]

        one, two = self.serve(1), self.serve(2)
        times = [(timed(lambda: sweep(one)), timed(lambda: sweep(two))) for _ in range(3)]
        print("one worker sweeps two files in", spread([alone for alone, _ in times], 1, "s"))
        print("two workers are as fast as one times", spread([alone / pair for alone, pair in times], 1, "x"))

    def database(self):
        server = self.serve(2)

        def cost(title, action):
            pids = (self.postgres.process.pid, server.process.pid)
            before = [processor_seconds(pid) for pid in pids]
            tasks = server.metric("wavegate_task_duration_seconds_count")
            action()
            database, rest = (processor_seconds(pid) - start for pid, start in zip(pids, before))
            tasks = server.metric("wavegate_task_duration_seconds_count") - tasks
            print(
                f"{title}: {tasks:.0f} tasks, each with {1000 * database / tasks:.1f} ms of "
                f"PostgreSQL's processor time and {1000 * rest / tasks:.1f} ms of the server's "
                "and its workers'"
            )

        cost("one-kernel jobs", lambda: [server.report(job) for job in self.create_small_jobs(server, 300)])
        for title in ("a sweep with its upload", "the same sweep again"):
            cost(title, lambda: server.cli("submit", *self.sweep, status=None))

    def large_source(self):
        server = self.serve(2)
        source = library(server.data / "large.s", [CLEAN if i % 10 else HAZARD for i in range(20_000)])

        def cost(action):
            """This script's share is that of the command, which it waits for."""

            def used():
                daemons = server.process.pid, self.postgres.process.pid
                return sum(os.times()[:4]) + sum(map(processor_seconds, daemons))

            before = used()
            return f"{timed(action):.1f} s, and {used() - before:.1f} s of processor time"

        print("a source of 20,000 kernels")
        print(" check:", cost(lambda: subprocess.run([WAVEGATE, "check", source], stdout=subprocess.DEVNULL)))
        print(" submit:", cost(lambda: server.cli("submit", source, status=1)))

    def backfill(self):
        for count in (100, 200, 400):
            server = self.serve(1)
            commits = Commits(server, server.data)
            before = processor_seconds(self.postgres.process.pid)
            for number in reversed(range(count)):
                # Of 20 kernels, ten always have a hazard, and ten have one in every other ten commits.
                kernels = {f"k{i}": HAZARD if i < 10 or (number + i) // 10 % 2 else CLEAN for i in range(20)}
                commits.push(number, kernels, commit=f"{number:040x}")
            cost = 1000 * (processor_seconds(self.postgres.process.pid) - before) / count
            print(f"{count} commits, newest first: {cost:.0f} ms of PostgreSQL's processor time each")
            server.stop()


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    postgres = Postgres()
    try:
        for part in sys.argv[2:] or PARTS:
            with tempfile.TemporaryDirectory() as folder:
                fleet = Fleet(Path(folder))
                try:
                    getattr(Benchmark(fleet, postgres, Path(sys.argv[1])), part)()
                finally:
                    fleet.close()
    finally:
        postgres.close()
    print(f"load average at the end: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
