"""Drives the console in headless Chromium."""

import json
import urllib.request
from urllib.parse import quote

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support.chromium import TIMEOUT_S, eventually

EDITOR = "document.querySelector('.editor .CodeMirror').CodeMirror"


class Console:
    def __init__(self, driver, server, downloads):
        self.driver = driver
        self.server = server
        self.script = driver.execute_script
        self.origin = f"http://127.0.0.1:{server.http_port}"
        self._downloads = downloads
        driver.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
        )
        self.open()

    def open(self, origin=None):
        self.driver.get(origin or self.origin)
        self.find(".CodeMirror")

    # What another client does meanwhile.

    def _post(self, path, body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.origin + path, json.dumps(body).encode(), headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=TIMEOUT_S) as response:
            return json.load(response)

    def sql(self, sql):
        return self._post("/v1/query", {"sql": sql})["rows"]

    def post(self, stream, rows):
        self._post(f"/v1/streams/{quote(stream, safe='')}", rows)

    def statements_like(self, pattern):
        """How many are running."""
        sql = (
            f"SELECT count(*) FROM weir.sessions WHERE statement LIKE '{pattern}' AND pid <> pg_backend_pid()"
        )
        return self.sql(sql)[0][0]

    # What the user does.

    def visit(self, page, name=""):
        """Returns once the page has been put up, even if it is of the same kind as the last."""
        self.driver.execute_async_script(
            "const [hash, done] = arguments;"
            "if (location.hash === hash) return done();"
            "addEventListener('hashchange', () => done(), {once: true});"
            "location.hash = hash",
            f"#/{page}/{quote(name, safe='')}",
        )
        self.find(f".{page}-page")

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def control(self, label):
        is_ready = "not(@aria-disabled = 'true' or @aria-busy = 'true' or @hidden)"
        is_named = (
            f"normalize-space() = '{label}' or normalize-space(text()) = '{label}' or @aria-label = '{label}'"
        )
        path = f"//*[self::button or self::a or self::summary][{is_named}][{is_ready}]"
        return eventually(lambda: self.driver.find_elements(By.XPATH, path))[0]

    def click(self, label):
        self.control(label).click()

    def press(self, *keys, holding=None):
        chain = ActionChains(self.driver, duration=0)
        (
            chain.key_down(holding).send_keys(*keys).key_up(holding) if holding else chain.send_keys(*keys)
        ).perform()

    def choose(self, selector, label):
        eventually(lambda: self.texts(f"{selector} option"), lambda labels: label in labels)
        Select(self.find(selector)).select_by_visible_text(label)

    def fill(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text)

    def write(self, sql):
        self.find(".editor .CodeMirror")
        self.script(f"{EDITOR}.setValue(arguments[0])", sql)

    def start(self, sql=None):
        if sql is not None:
            self.write(sql)
        self.click("Run")

    def run(self, sql=None):
        self.start(sql)
        self.control("Run")

    def draw(self, **axes):
        self.click("Chart")
        for axis, label in axes.items():
            self.choose(f"select[name={axis}]", label)

    def download(self, label, name):
        self.click(label)
        file = self._downloads / name
        contents = eventually(lambda: file.exists() and file.read_bytes()).decode()
        file.unlink()
        return contents

    def sign_in(self, user, password):
        self.fill("[name=user]", user)
        self.fill("[name=password]", password + Keys.ENTER)

    # What the user sees. Each is read in one call, since the page changes between calls.

    def texts(self, selector):
        """Of those that are displayed."""
        return self.script(
            "return [...document.querySelectorAll(arguments[0])]"
            "  .filter(e => (e.closest('select') ?? e).checkVisibility()).map(e => e.textContent)",
            selector,
        )

    def sees(self, selector, part):
        eventually(lambda: self.texts(selector), lambda texts: any(part in text for text in texts))

    def sees_count(self, text):
        eventually(lambda: [text.split(" · ")[0] for text in self.texts(".result > header .summary")], [text])

    def sees_state(self, state):
        eventually(lambda: self.texts(".result > header .badge"), [state])

    def editor_text(self):
        self.find(".editor .CodeMirror")
        return self.script(f"return {EDITOR}.getValue()")

    def rows(self):
        """Those of the first table."""
        return self.script(
            "return [...document.querySelector('tbody')?.rows ?? []].filter(row => row.checkVisibility())"
            "  .map(row => [...row.cells].map(cell => cell.textContent))"
        )

    def column(self, index=0):
        return [row[index] for row in self.rows()]

    def chart(self):
        """Each series' points."""
        return self.script(
            "const sets = Chart.getChart(document.querySelector('canvas'))?.data.datasets ?? [];"
            "return Object.fromEntries(sets.map(set => [set.label, set.data.map(({x, y}) => [x, y])]))"
        )

    def axis(self, name):
        """Its title, and the labels of its ticks."""
        return self.script(
            "const axis = Chart.getChart(document.querySelector('canvas')).scales[arguments[0]];"
            "return [axis.options.title.text, axis.ticks.map(({label}) => [label].flat().join(' '))]",
            name,
        )

    def rows_into(self, operator):
        """The plan's count for the first operator whose title starts so."""
        return self.script(
            "const box = [...document.querySelectorAll('.operator')]"
            "  .find(box => box.textContent.startsWith(arguments[0]));"
            "return box && Number(box.querySelector('.in').textContent.split(' ')[1].replaceAll(',', ''))",
            operator,
        )
