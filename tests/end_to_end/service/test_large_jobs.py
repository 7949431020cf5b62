"""The grid and the changes of jobs that take several pages."""
from sources import CLEAN, HAZARD, UNDECODABLE, write


def every_page(server, path, field):
    items, token = [], ""
    while True:
        page = server.get(f"{path}&page_token={token}")
        items, token = items + page[field], page["nextPageToken"]
        if not token:
            return items


def changes(server, after, before, page_size):
    """Each entry's kernel, new errors and fixed errors."""
    entries = every_page(server, f"/v1/jobs/{after}/changes/{before}?page_size={page_size}", "entries")
    sides = [it["change"].get("after") or it["change"]["before"] for it in entries]
    return [(side["kernel"]["name"], it["newErrors"], it["fixedErrors"]) for side, it in zip(sides, entries)]


def test_the_grid_finds_names_that_are_near_and_far(commits):
    bodies = {i: HAZARD if i % 25 == 7 else CLEAN + UNDECODABLE if i == 60 else CLEAN for i in range(120)}
    names = {i: f"k{i}_{'Even' if i % 2 == 0 else 'odd'}{'_far' * (i in (1, 100, 119))}" for i in bodies}
    job = commits.push(1, {names[i]: bodies[i] for i in bodies})
    worst_first = [names[i] for i in sorted(bodies, key=lambda i: (bodies[i] != HAZARD, bodies[i] == CLEAN))]

    def found(filters):
        rows = every_page(commits.server, f"/v1/jobs/{job}/grid?page_size=1&{filters}", "rows")
        return [row["kernel"] for row in rows]

    for words in ([], ["even"], ["far"], ["far", "odd"], ["k11"], ["nowhere"]):
        expected = [name for name in worst_first if all(word in name.lower() for word in words)]
        assert found("query=" + "%20".join(words)) == expected, words
    assert found("query=odd&verdict=HAZARD") == ["k7_odd", "k57_odd", "k107_odd"]
    grid = commits.server.get(f"/v1/jobs/{job}/grid?query=far")
    assert (grid["hazard"], grid["inconclusive"], grid["clean"]) == (5, 1, 114)


def test_changes_put_new_failures_first(commits):
    server = commits.server
    kernels = {f"k{i}": CLEAN for i in range(20)}
    before = commits.push(1, {**kernels, "k3": HAZARD, "k4": HAZARD, "k6": HAZARD, "gone": CLEAN})
    edited = {"k4": HAZARD, "k5": "s_nop 0\n" + CLEAN, "k6": "s_nop 0\n" + HAZARD, "k9": HAZARD}
    after = commits.push(2, {**kernels, **edited})
    expected = [("k9", 1, 0), ("k3", 0, 1), ("k6", 0, 0), ("k5", 0, 0), ("gone", 0, 0)]
    assert changes(server, after, before, 1) == expected
    assert sorted(changes(server, after, before, 3)) == sorted(expected)
    assert changes(server, before, after, 1)[:2] == [("k3", 1, 0), ("k9", 0, 1)]
    assert server.get(f"/v1/jobs/{after}/changes/{before}?page_size=1")["differing"] == 5
    assert changes(server, after, after, 1) == []
    assert server.get(f"/v1/jobs/{after}/grid")["previousJobId"] == before


def test_a_kernel_in_two_files_differs_only_if_one_of_its_versions_does(commits, tmp_path):
    library = write(tmp_path / "library.s", {f"k{i}": CLEAN for i in range(20)}, "gfx942")
    copy = write(tmp_path / "copy.s", {"k1": CLEAN, "k2": HAZARD}, "gfx942")
    before, after = commits.submit(1, library), commits.submit(2, library, copy)
    page = commits.server.get(f"/v1/jobs/{after}/changes/{before}")
    assert page["differing"] == 1
    assert {it["change"]["after"]["kernel"]["name"] for it in page["entries"]} == {"k2"}
