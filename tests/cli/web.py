"""`sheaf open` as a process, and its page in a browser."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

from harness import BUILD, PATIENCE, PROGRAM
from playwright.sync_api import Locator, Page, expect

HAS_PAGE = (BUILD / "page" / "main.js").exists()


class Server:
    def __init__(self, *arguments: object, **options) -> None:
        command = [PROGRAM, "open", *map(str, arguments)] + ([] if "env" in options else ["--no-browser"])
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        self.port, self.query = urlsplit(self.url).port, urlsplit(self.url).query

    def request(self, method: str, target: str, body: bytes | None = None, **headers: str) -> http.client.HTTPResponse:
        """The body of the response is in its `text`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, target, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def ask(self, route: str, status: int = 200, **asked: object) -> dict:
        response = self.request("POST", f"/api/{route}?{self.query}", json.dumps(asked).encode())
        assert response.status == status, response.text
        return json.loads(response.text)

    def wait_for_note(self, text: str) -> str:
        while text not in (line := self.process.stderr.readline()):
            assert line, "the server has ended"
        return line

    def close(self) -> None:
        self.process.kill()
        assert "Sanitizer" not in self.process.communicate()[1]


class Workbench:
    """The page, used as a person would: by its keys, and by the roles and names that a screen reader sees."""

    def __init__(self, page: Page, server: Server) -> None:
        self.page, self.server = page, server
        self.grid = page.get_by_role("grid")
        self.name_box = page.get_by_label("Name box")
        self.formula = page.locator(".formula .CodeMirror-code")
        self.panel = page.locator("aside")
        self.alert = page.get_by_role("alert")
        page.goto(server.url)
        self.wait_for_cells()

    def wait_for_cells(self) -> None:
        expect(self.grid).to_have_attribute("aria-busy", "false")

    def cell(self, name: str) -> Locator:
        return self.page.locator(f"#{name}")

    def shows(self, **texts: str) -> None:
        for name, text in texts.items():
            expect(self.cell(name)).to_have_text(text)

    def boxes(self, *selectors: str) -> list[dict[str, float]]:
        """Finds and measures the elements in one step, as the grid may replace them at any frame."""
        measure = "all => all.map(one => document.querySelector(one).getBoundingClientRect().toJSON())"
        return self.page.evaluate(measure, list(selectors))

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text: str) -> None:
        self.page.keyboard.type(text)

    def go_to(self, place: str) -> None:
        self.name_box.fill(place)
        self.press("Enter")
        expect(self.grid).to_be_focused()

    def enter(self, place: str, text: str) -> None:
        self.go_to(place)
        self.type(text + "\n")

    def click(self, name: str, role: str = "button") -> None:
        self.page.get_by_role(role, name=name, exact=True).last.click()

    def choose(self, item: str) -> None:
        self.click("Edit")
        self.click(item, "menuitem")

    def save(self) -> None:
        expect(self.page.get_by_text("Unsaved", exact=True)).to_be_visible()
        self.press("Control+s")
        expect(self.page.get_by_text("Unsaved", exact=True)).to_be_hidden()
