"""Headless Chromium on the dashboard of a server on loopback."""
import os
import shutil

from harness import wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1360,900",
]


class Browser:
    def __init__(self):
        browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
        assert browser and driver, "chromium and chromedriver must be on the PATH; tests/run installs them"
        options = webdriver.ChromeOptions()
        options.binary_location = browser
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(driver), options=options)

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.settle()

    def settle(self):
        wait_for(lambda: self.run("return !document.querySelector('[aria-busy], :disabled')"))

    def run(self, script, *args):
        return self.driver.execute_script(script, *args)

    def texts(self, selector):
        """The text of each match, with its white space folded. One script reads them, so none goes stale."""
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.innerText)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def text(self, selector="main"):
        return wait_for(lambda: self.texts(selector))[0]

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def click(self, words, within="body"):
        """Presses the first link, button or label that has those words."""
        script = """return [...document.querySelectorAll(arguments[0] + ' :is(a, button, label)')]
            .find((element) => element.innerText.includes(arguments[1]))"""
        wait_for(lambda: self.run(script, within, words)).click()
        self.settle()

    def errors(self):
        """What scripts have thrown and the content security policy has blocked, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
