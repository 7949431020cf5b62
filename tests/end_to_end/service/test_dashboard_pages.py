"""What the pages show of stored jobs, and their buttons. The tests share a server, each with a repository."""
import csv
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from browser import visit
from commits import START, Commits
from harness import wait_for
from kernels import ACROSS_WAVES, STATIC, block, library
from selenium.webdriver.common.keys import Keys
from sources import CLEAN, ENDLESS, HAZARD, UNDECODABLE, write

OTHER = "global_load_dword v5, v[6:7], off\nv_mov_b32 v4, v5\n"


class Repository(Commits):
    def __init__(self, server, folder, name):
        super().__init__(server, folder)
        self.name = name

    def submit(self, number, *paths, **more):
        return super().submit(number, *paths, **{"repository": self.name, **more})


@pytest.fixture(scope="module")
def server(shared_server, chromium):
    visit(chromium, shared_server)
    return shared_server


@pytest.fixture
def repository(server, tmp_path):
    return Repository(server, tmp_path, tmp_path.name)


def query(browser):
    return {key: values[0] for key, values in parse_qs(urlsplit(browser.driver.current_url).query).items()}


def job_count(server):
    return len(server.get("/v1/jobs?page_size=1000")["jobs"])


def decide(browser, words):
    browser.click(words, "form")
    browser.find("[name=reason]").send_keys("K is never 0")
    browser.click("Save the decision")
    return browser.text("#saved")


def test_an_address_keeps_its_branch_and_the_lists_follow_the_menus(browser, repository):
    repository.push(1, {"menus": HAZARD}, repository="elsewhere", arch="gfx90a")
    repository.push(2, {"menus": CLEAN}, repository="elsewhere", pull_request="999")
    repository.push(1, {"menus": CLEAN}, branch="release")
    repository.push(2, {"menus": HAZARD})
    for number in range(1, 22):
        repository.push(3, {"menus": CLEAN}, branch="topic", pull_request=str(number))
    shown = {"repository": repository.name, "branch": "main"}
    for page in "/hazards", "/":
        browser.go(page)
        assert query(browser) == shown
    [recent] = browser.texts(".jobs tbody tr")
    assert f"{repository.name} · main" in recent

    browser.go(f"/kernels/{repository.server.get('/v1/hazards')['hazards'][0]['kernelId']}")
    assert query(browser) == shown
    assert len(browser.texts(".runs tbody tr")) == 20 and "#21" in browser.text(".runs")
    browser.click("Next page")
    assert "#1 " in browser.text(".runs") and len(browser.texts(".runs tbody tr")) == 1

    browser.go("/?repository=elsewhere&target=gfx942")
    assert "gfx90a" not in " ".join(browser.texts(".jobs"))
    browser.choose("repository", repository.name)
    assert query(browser) == shown


def test_any_searches_every_branch_and_a_pull_request_is_marked(browser, repository):
    repository.push(1, {"any_main": CLEAN})
    repository.push(1, {"any_release": CLEAN}, branch="release")
    repository.push(1, {"any_other": CLEAN}, repository="other")
    repository.push(2, {"any_main": HAZARD}, pull_request="7")
    for filters, names in [
        (f"repository={repository.name}", ["any_main", "any_release"]),
        ("branch=main", ["any_main", "any_other"]),
        ("verdict=clean", ["any_main", "any_other", "any_release"]),
    ]:
        browser.go(f"/kernels?q=any_&{filters}")
        assert sorted(browser.texts(".kernels .name")) == names
    browser.go("/kernels?q=any_main")
    row = browser.text(".kernels tbody tr")
    assert "Hazard in a pull request" in row and "#7" in row
    browser.choose("branch", "main")
    assert "Clean" in browser.text(".kernels tbody tr")


def test_the_csv_has_the_rows_of_the_tab(browser, repository):
    repository.push(1, {"mended": HAZARD, "open": OTHER})
    repository.push(2, {"mended": CLEAN, "open": OTHER})
    browser.go(f"/hazards?repository={repository.name}")
    for tab, kernels in ("Fixed", ["mended"]), ("All", ["mended", "open"]), ("Open", ["open"]):
        browser.click(tab, ".tabs")
        address = browser.control("Hazards CSV").get_dom_attribute("href")
        lines = repository.server.request("GET", address, status=200).body.decode().splitlines()
        assert [row["kernel"] for row in csv.DictReader(lines)] == kernels


def test_the_baseline_has_the_jobs_target_and_can_be_chosen(browser, repository):
    first = repository.push(1, {"k": CLEAN})
    second = repository.push(2, {"k": CLEAN})
    repository.push(2, {"k": CLEAN}, arch="gfx90a")
    repository.push(3, {"k": CLEAN}, arch="gfx90a")
    browser.go(f"/jobs/{repository.push(4, {'k': HAZARD})}")
    browser.click("Before and after")
    assert browser.driver.current_url.endswith(f"/compare/{second}")
    browser.click("Choose another baseline")
    assert len(browser.texts(".jobs tbody tr")) == 2
    browser.click("kernels.s", ".jobs tr:last-child")
    assert browser.driver.current_url.endswith(f"/compare/{first}")
    assert "New" in browser.text(".finding-changes")


def test_the_chart_shows_a_hazard_that_came_and_went_within_an_hour(browser, repository):
    repository.push(1, {"old": OTHER}, arch="gfx90a")
    for number, body in (7, HAZARD), (8, CLEAN):
        time = START + timedelta(days=7, minutes=number)
        repository.push(number, {"k": body}, commit_time=time.isoformat())
    repository.push(15, {"old": CLEAN}, arch="gfx90a")
    browser.go(f"/?repository={repository.name}")
    browser.run("document.querySelector('.chart details').open = true")
    assert browser.text(".chart tbody tr:nth-child(2)").endswith("1 0, after a peak of 1")
    heights = """return [...document.querySelector('.plot').querySelectorAll('.line')]
        .map((line) => line.getBBox().height)"""
    assert min(wait_for(lambda: browser.run(heights))) > 100


def test_a_job_and_a_branch_open_on_causes_that_are_triaged_as_one(browser, repository):
    job = repository.push(1, {**{f"k{i}": HAZARD for i in range(5)}, "load": OTHER})
    for page, noun in (f"/jobs/{job}", "finding"), (f"/?repository={repository.name}", "open hazard"):
        browser.go(page)
        common, rare = browser.texts(".causes > li")
        assert "reads a ds_read_b32 result" in common and f"5 {noun}s in 5 kernels" in common
        assert common.endswith("gfx942 and 2 more kernels") and rare.endswith("load gfx942")
    browser.click("global_load_dword", ".causes")
    assert browser.texts(".hazards .name") == ["load"]
    assert "until run again" in decide(browser, "False")
    assert "False" in browser.text("h1") and "No hazard fits" in browser.text()

    browser.go(f"/jobs/{job}")
    browser.click("and 2 more kernels")
    assert browser.texts(".grid .name") == [f"k{i}" for i in range(5)]
    decide(browser, "Accepted")
    browser.click("Run again", "#saved")
    wait_for(lambda: "Clean" in browser.text("h1"))
    assert browser.texts(".grid td:nth-child(3)") == ["1 suppressed"] * 6
    browser.go(f"/hazards?repository={repository.name}&state=dismissed")
    assert [it.split()[3] for it in browser.texts(".causes > li")] == ["Accepted", "False"]


def test_saving_a_decision_stays_in_place_and_says_what_is_left_to_do(browser, repository):
    browser.go(f"/jobs/{repository.push(1, {'k': HAZARD + OTHER})}")
    browser.click("read-before-wait", ".findings")
    browser.driver.set_window_size(500, 600)
    try:
        assert "Saved. This job keeps its verdict until run again." in decide(browser, "Accepted")
        top, bottom, height = browser.run("""const box = arguments[0].getBoundingClientRect();
            return [box.top, box.bottom, innerHeight]""", browser.find("#saved"))
        assert browser.run("return scrollY") > 0 and 0 <= top < bottom <= height + 1
    finally:
        browser.driver.set_window_size(1360, 900)


@pytest.mark.parametrize(
    "body, waves, steps",
    [
        (ACROSS_WAVES.format(barrier=""), "Another wave", ["ds_write_b32", "ds_read_b32", "No"]),
        (
            ACROSS_WAVES.format(barrier="s_barrier").replace("lgkmcnt(0)", "lgkmcnt(1)", 1),
            "Another wave",
            ["ds_write_b32", "s_waitcnt", "s_waitcnt", "s_barrier", "ds_read_b32"],
        ),
        (
            "s_mov_b32 m0, 0\ns_nop 0\nbuffer_load_dword off, s[0:3], 0 lds\nv_mov_b32 v1, 0\n"
            "ds_read_b32 v2, v1\ns_waitcnt 0\n",
            "The same wave, later",
            ["buffer_load_dword", "s_waitcnt", "ds_read_b32"],
        ),
    ],
    ids=["no barrier", "pending at the barrier", "one wave"],
)
def test_an_lds_race_is_drawn_as_lanes(browser, repository, body, waves, steps):
    options = {**STATIC, "replay": {"block": 128 if waves == "Another wave" else 64}}
    used = body + "global_store_dword v[4:5], v2, off\n"
    browser.go(f"/jobs/{repository.push(1, {'k': used}, options=options)}")
    assert "accesses checked" in browser.texts(".subjects li")[1]
    browser.click("lds-race", ".findings")
    assert browser.texts(".lanes h3") == ["One wave", waves]
    assert [it.split()[0] for it in browser.texts(".lanes .step")] == steps
    assert browser.text(".lanes .shared").startswith("Both touch LDS byte 0 of 1,024")


def test_back_returns_to_the_place_in_a_list_and_a_folded_name_is_found(browser, repository):
    options = "_".join(f"OPTION{n}" for n in range(20))
    names = [f"Cijk_Alik_Bljk_{options}_GSU{i}_WG16_16_1" for i in range(45)]
    browser.go(f"/jobs/{repository.push(1, dict.fromkeys(names, CLEAN))}")
    folded = browser.texts(".grid .name")[40]
    link = browser.find(".grid tr:nth-child(41) td:nth-child(2) a")
    place = browser.run("arguments[0].scrollIntoView(); return scrollY", link)
    link.click()
    assert browser.find(".subjects") and browser.run("return scrollY") == 0
    browser.back()
    assert browser.run("return scrollY") == place > 1000 and "…" in folded
    for box, rows in ("#query", ".grid"), ("#find", ".kernels"):
        browser.find(box).send_keys(folded, Keys.ENTER)
        browser.settle()
        assert browser.find(f"{rows} .name").get_attribute("title") == names[40]


def test_progress_tabs_and_double_clicks(browser, server, repository, tmp_path):
    labels = {"repository": repository.name}
    (tmp_path / "refused.s").write_text("no such thing\n")
    repository.submit(1, write(tmp_path / "unknown.s", {"k": UNDECODABLE}))
    clean = repository.submit(2, write(tmp_path / "fine.s", {"k": CLEAN}))
    server.report(server.create(tmp_path / "refused.s", labels=labels))
    browser.go(f"/jobs?repository={repository.name}")
    # No kernel ends before the job is cancelled, however fast the host is.
    options = {**block(64), "limits": {"workgroupSteps": 10**15}}
    slow = server.create(library(tmp_path / "slow.s", [ENDLESS] * 40), options=options, labels=labels,
                         token=server.new_token("colleague", "SUBMIT"))
    browser.click("slow.s", ".jobs")  # Only a list that refreshes itself has it.
    wait_for(lambda: "0 of 40 kernels" in browser.text())
    assert browser.run("return document.querySelector('progress').position") == 0

    before = job_count(server)
    point = browser.centre(browser.control("Cancel"))
    browser.press(point, 1)
    assert "was cancelled" in browser.text(".empty") and server.job(slow)["state"] == "CANCELLED"
    under_pointer = "return document.elementFromPoint(arguments[0].x, arguments[0].y).closest('button')"
    assert not browser.run(under_pointer, point)
    tabs = {"Inconclusive": "unknown", "Clean": "fine", "Cancelled": "slow", "Failed": "refused"}
    for tab, title in tabs.items():
        browser.go(f"/jobs?repository={repository.name}")
        browser.click(tab, ".tabs")
        assert browser.texts(".jobs .one-line") == [f"{title}.s"]

    # The second click comes once the new job has ended, and its own button has taken the place.
    browser.go(f"/jobs/{clean}")
    point = browser.centre(browser.control("Run again"))
    browser.press(point, 1)
    wait_for(lambda: clean not in browser.text(".trail") and "Run again" in browser.text())
    browser.press(point, 2)
    browser.settle()
    assert job_count(server) == before + 1
    # The answer to the first press is lost.
    browser.run("""const real = fetch;
        window.fetch = (...call) => {
          window.fetch = real;
          return real(...call).then(() => Promise.reject());
        }""")
    browser.click("Run again")
    assert "did not answer" in browser.text("[role=alert]")
    browser.click("Run again")
    assert job_count(server) == before + 2


def test_a_failed_sign_out_says_so(browser, server):
    browser.go("/jobs")
    browser.driver.execute_cdp_cmd("Network.enable", {})
    browser.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/session"]})
    browser.click("Sign out")
    browser.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    assert "You are still signed in" in browser.text("#top [role=alert]")
