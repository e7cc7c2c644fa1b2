"""A real JupyterLab on loopback, in headless Chromium."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

from support.availability import missing

PATIENCE_SECONDS = 120
SERVER_OPTIONS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
    # Each of these would look for something on the internet.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    # These are slow to start, and no part of the test.
    *("--ServerApp.terminals_enabled=False", "--LanguageServerManager.autodetect=False"),
]
UNUSED = [
    "apputils-extension:announcements",
    *("debugger-extension", "lsp-extension", "toc-extension", "extensionmanager-extension"),
    *("terminal-extension", "running-extension", "metadataform-extension", "help-extension"),
    *("completer-extension", "cell-toolbar-extension", "celltags-extension", "statusbar-extension"),
]
PAGE_CONFIG = {"disabledExtensions": {f"@jupyterlab/{name}": True for name in UNUSED}}


class Lab:
    def __init__(self, page, folder, url, token):
        self.page, self._folder, self._url, self._token = page, folder, url, token

    def open(self, name, *cells):
        import nbformat

        kernel = {"name": "python3", "display_name": "Python 3"}
        notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
        notebook.cells = [nbformat.v4.new_code_cell(source) for source in cells]
        nbformat.write(notebook, self._folder / f"{name}.ipynb")
        self.page.goto(f"{self._url}lab/tree/{name}.ipynb?token={self._token}")
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def run(self, number):
        """Runs a cell as a user would, and returns it."""
        cell = self.page.locator(".jp-Notebook .jp-CodeCell").nth(number)
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+Enter")
        return cell

    def ask(self, expression):
        """The value of an expression in the notebook's kernel, through JSON."""
        reply = self.page.evaluate(
            """async (value) => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                const request = { code: "", silent: true, user_expressions: { value } };
                return (await kernel.requestExecute(request).done).content.user_expressions.value;
            }""",
            f"__import__('json').dumps({expression}).encode().hex()",
        )
        assert reply["status"] == "ok", reply
        return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))

    def screenshot(self, name):
        if folder := os.environ.get("HPDEV_TEST_SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{name}.png")


@contextlib.contextmanager
def jupyter_lab(folder):
    try:
        import jupyterlab  # noqa: F401
        from playwright.sync_api import expect, sync_playwright
    except ImportError as problem:
        missing("browser", str(problem))
    if not (chromium := shutil.which("chromium")):
        missing("browser", "chromium is not on PATH")
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with _server(folder) as (url, token), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        yield Lab(page, folder, url, token)
        browser.close()


@contextlib.contextmanager
def _server(folder):
    token, home = secrets.token_hex(), folder / ".jupyter"
    (home / "labconfig").mkdir(parents=True)
    (home / "labconfig/page_config.json").write_text(json.dumps(PAGE_CONFIG))
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | dict.fromkeys(names, str(home)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        yield _address(server, home / f"jpserver-{server.pid}.json", folder / "server.log"), token
    finally:
        server.terminate()
        server.wait()


def _address(server, record, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while "is running at" not in log.read_text():
        assert server.poll() is None, log.read_text()
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    return json.loads(record.read_text())["url"]
