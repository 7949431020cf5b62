"""Whatever is submitted, run again or deleted, and in whatever order, the history equals a simple model's.

WAVEGATE_HISTORY_SEEDS=100 gives the long run.
"""
import itertools
import os
import random
from dataclasses import dataclass

import pytest
from commits import REPOSITORY, sha
from harness import psql
from kernels import LDS_RACE, LDS_SOUND, STATIC, block
from sources import CLEAN, HAZARD, UNDECODABLE, write

SEEDS = int(os.environ.get("WAVEGATE_HISTORY_SEEDS", 4))
STEPS = 50
COMMITS, FILES, BUILDS = range(1, 8), ("a.s", "b.s"), (0, 1)
BODIES = {
    "wait": {"HAZARD": HAZARD, "CLEAN": CLEAN, "INCONCLUSIVE": CLEAN + UNDECODABLE},
    "race": {"HAZARD": LDS_RACE, "CLEAN": LDS_SOUND, "INCONCLUSIVE": UNDECODABLE},
}
# The one kernel that each checks, its options, and whether it can find that kernel's hazard.
LAUNCHES = {
    "static": ("wait", STATIC, True),
    "two waves": ("race", block(128), True),
    "one wave": ("race", block(64), False),
}


@dataclass
class Job:
    commit: int
    time: int
    order: int | None
    files: list
    build: int
    launch: str
    whole_tree: bool


def moments(jobs):
    """By commit."""
    times, orders = {}, {}
    for job in jobs:
        times[job.commit] = min(job.time, times.get(job.commit, job.time))
        if job.order is not None:
            orders[job.commit] = min(job.order, orders.get(job.commit, job.order))

    def order(commit):
        earlier = [orders[other] for other in orders if times[other] <= times[commit]]
        return orders.get(commit, max(earlier, default=0))

    return {commit: (order(commit), times[commit]) for commit in times}


def model(jobs, tree, kernel):
    """Walks the whole branch. Returns the kernel's hazards as (start, end, how it ended), and its verdict."""
    moment_of = moments(jobs)
    hazards, start, seen_in, verdict = [], None, set(), None
    for moment in sorted(set(moment_of.values())):
        now = [job for job in jobs if moment_of[job.commit] == moment and LAUNCHES[job.launch][0] == kernel]
        runs = [
            ((file, job.build), state, LAUNCHES[job.launch][2])
            for job in now
            for file in job.files
            if (state := tree[job.commit, file, job.build, kernel])
        ]
        found = {where for where, state, can_find in runs if can_find and state == "HAZARD"}
        fixed = {where for where, state, can_find in runs if can_find and state == "CLEAN"}
        covered = {(file, job.build) for job in now if job.whole_tree for file in FILES}
        removed = seen_in & covered - {where for where, _, _ in runs}
        seen_in = seen_in - fixed - removed | found
        if runs:
            verdict = "INCONCLUSIVE" if any(state == "INCONCLUSIVE" for _, state, _ in runs) else "CLEAN"
        if seen_in:
            start = start or moment
        elif start:
            hazards.append((start, moment, "DISMISSED" if removed else "FIXED"))
            start, verdict = None, verdict if runs else "removed"
    return (hazards + [(start, None, "OPEN")], "HAZARD") if start else (hazards, verdict)


def stored(server, database, jobs):
    """The same for each kernel, as the server has it."""
    moment_of = {sha(commit): moment for commit, moment in moments(jobs).items()}
    hazards = server.get("/v1/hazards?page_size=1000")["hazards"]
    groups = server.get("/v1/hazards?page_size=1000&grouped=true")["hazards"]
    assert groups == hazards
    query = "SELECT kernel, CASE WHEN removed THEN 'removed' ELSE verdict END FROM history_kernels"
    verdicts = dict(line.split("|") for line in psql(database, query).splitlines())

    def row(hazard):
        end = hazard.get("fixedCommit") or hazard.get("removedCommit")
        return moment_of[hazard["firstCommit"]["sha"]], end and moment_of[end["sha"]], hazard["state"]

    return {
        kernel: (sorted(row(it) for it in hazards if it["kernel"] == kernel), verdicts.get(kernel))
        for kernel in BODIES
    }


def random_job(rng, has_orders):
    commit = rng.choice(COMMITS)
    whole_tree = rng.random() < 0.25
    # Some times and orders are mistyped, and some commits share theirs.
    time = commit if rng.random() < 0.85 else rng.choice(COMMITS)
    order = rng.choice([None, commit, commit, rng.choice(COMMITS)]) if has_orders else None
    files = FILES if whole_tree else [rng.choice(FILES)]
    build = int(rng.random() < 0.2)
    return Job(commit, time, order, files, build, rng.choice(list(LAUNCHES)), whole_tree)


def submit(commits, tree, job):
    kernel, options, _ = LAUNCHES[job.launch]
    paths = []
    for file in job.files:
        bodies = {f"{kernel}_neighbour": "s_nop 0"}
        if state := tree[job.commit, file, job.build, kernel]:
            bodies[kernel] = BODIES[kernel][state]
        paths.append(write(commits.folder / file, bodies))
    return commits.submit(
        job.commit,
        *paths,
        options={**options, "kernels": [f"{kernel}*"], "assembly": {"defsyms": [f"BUILD={job.build}"]}},
        commit_time=str(job.time),
        commit_order=job.order and str(job.order),
        whole_tree=str(job.whole_tree).lower(),
    )


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_history_equals_the_model(commits, database, seed):
    rng, server = random.Random(seed), commits.server
    tree = {
        place: rng.choices(["HAZARD", "CLEAN", "INCONCLUSIVE", None], [4, 6, 1, 3])[0]
        for place in itertools.product(COMMITS, FILES, BUILDS, BODIES)
    }
    jobs = {}
    for step in range(STEPS):
        action = rng.choices(["submit", "rerun", "delete job", "delete commit"], [20, 2, 3, 1])[0]
        chosen = rng.choice(list(jobs)) if jobs else None
        if action == "submit" or not chosen:
            job = random_job(rng, has_orders=seed % 2)
            jobs[submit(commits, tree, job)] = job
        elif action == "rerun":
            rerun = server.post(f"/v1/jobs/{chosen}/rerun")["id"]
            server.report(rerun)
            jobs[rerun] = jobs[chosen]
        elif action == "delete job":
            server.request("DELETE", f"/v1/jobs/{chosen}", status=200)
            del jobs[chosen]
        else:
            commit = jobs[chosen].commit
            path = f"/v1/commits/{sha(commit)}?repository={REPOSITORY}&branch=main"
            server.request("DELETE", path, status=200)
            jobs = {key: job for key, job in jobs.items() if job.commit != commit}
        expected = {kernel: model(jobs.values(), tree, kernel) for kernel in BODIES}
        assert stored(server, database, jobs.values()) == expected, f"after step {step}: {action}"
