"""Drives headless Chromium through its DevTools pipe. The browser can reach no host."""

import base64
import contextlib
import json
import os
import select
import subprocess

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1400,1300",
]


class Page:
    def __init__(self, process):
        self.process = process
        self.received = b""
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.received:
            assert select.select([self.process.stdout], [], [], 120)[0], "the browser does not answer"
            piece = self.process.stdout.read(1 << 20)
            assert piece, "the browser has ended"
            self.received += piece
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode()
        )
        self.process.stdin.write(b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.events.append(self.receive())

    def open(self, path, fragment=""):
        """The page is loaded anew, even if only the fragment differs."""
        self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=path.as_uri() + fragment)

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                  mobile=False)

    def prefer_colors(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    @contextlib.contextmanager
    def navigation(self):
        """Waits until the page has dealt with the new fragment that the block leads to."""
        self.evaluate("void (moved = new Promise(done => addEventListener('hashchange', () => done())))")
        yield
        self.evaluate("moved")

    def follow(self, selector, text=""):
        """Clicks the first such link that holds the text."""
        with self.navigation():
            self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          f".find(link => link.textContent.includes({json.dumps(text)})).click()")

    def go(self, steps):
        """Back or forward in the history."""
        with self.navigation():
            self.evaluate(f"history.go({steps})")

    def press(self, key):
        code, text = {"Tab": (9, ""), "Enter": (13, "\r")}[key]
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def choose(self, selector, value):
        self.evaluate(f"""(menu => {{
            menu.value = {json.dumps(value)};
            menu.dispatchEvent(new Event("input", {{bubbles: true}}));
        }})(document.querySelector({json.dumps(selector)}))""")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)"
        )

    def type(self, selector, text):
        """Replaces what the field holds."""
        self.evaluate(
            f"document.querySelector({json.dumps(selector)}).focus(); document.activeElement.select()"
        )
        self.call("Input.insertText", text=text)

    def complaints(self):
        """Exceptions, and what the browser logged, such as a request that the page's policy blocked."""
        return [
            event for event in self.events if event["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")
        ]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


@contextlib.contextmanager
def browser_page(profile):
    flags = FLAGS + [f"--user-data-dir={profile}"] + (["--no-sandbox"] if os.geteuid() == 0 else [])
    # The protocol runs over descriptors 3 and 4.
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >&2', "sh", *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()
