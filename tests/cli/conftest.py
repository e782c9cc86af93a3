import shutil
import signal

import pytest

pytest.register_assert_rewrite("harness")

# A shell starts background jobs with Ctrl-C ignored, which the program would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and leaves the user's history alone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.setenv("EDITRC", str(tmp_path / ".editrc"))
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def sheaf():
    from harness import run

    return run


@pytest.fixture
def serve():
    """Starts `sheaf open` with some arguments."""
    from web import HAS_PAGE, Server

    if not HAS_PAGE:
        pytest.skip("this build has no page")
    servers = []
    yield lambda *arguments, **options: servers.append(Server(*arguments, **options)) or servers[-1]
    for server in servers:
        server.close()


@pytest.fixture(scope="module")
def browser():
    from harness import PATIENCE, SANITIZED
    from playwright.sync_api import expect, sync_playwright

    if SANITIZED or not shutil.which("chromium"):
        pytest.skip("the page is tested in Chromium, with the release build")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, serve):
    """Opens a file, or the text of a .sheet file. The page must raise no error, and ask no other host for anything."""
    from harness import PATIENCE, write
    from web import Workbench

    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE * 1000)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    context.on("request", lambda asked: asked.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(asked))
    yield lambda file: Workbench(context.new_page(), serve(write(file) if "\n" in str(file) else file))
    context.close()
    assert faults == []
