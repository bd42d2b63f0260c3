"""Drives a headless browser with real key and mouse events: Chromium over its DevTools pipe, and
Firefox over WebDriver BiDi.

The programs are GRAPHAGENT_CHROMIUM and GRAPHAGENT_FIREFOX, or else the first of their usual names
on PATH.
"""

import base64
import fcntl
import json
import os
import select
import shutil
import signal
import socket
import struct
import tempfile
import time
from pathlib import Path

PATIENCE_S = 120


class Browser:
    """One tab, in a system whose colour scheme is "light" or "dark". `problems` holds the page's
    uncaught errors, and `requests` the URLs it asked for."""

    NAMES = ()

    @classmethod
    def program(cls):
        """None if there is none."""
        names = (os.environ.get(f"GRAPHAGENT_{cls.__name__.upper()}"), *cls.NAMES)
        return next((path for name in names if name and (path := shutil.which(name))), None)

    def __init__(self, scheme="light"):
        self.problems, self.requests = [], []
        self._profile = Path(tempfile.mkdtemp(prefix="graphagent-browser-"))
        self._last_id, self.pid = 0, None
        try:
            self._start(scheme)
            self.resize(1440, 1300)
        except BaseException:
            self.close()
            raise

    def _spawn(self, arguments, actions=(), **variables):
        """The browser's processes are the process group `pid`."""
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
        command, environment = [self.program(), *arguments], {**os.environ, **variables}
        self.pid = os.posix_spawn(
            command[0], command, environment, file_actions=[*actions, *quiet], setpgroup=0
        )

    def close(self):
        if self.pid:
            os.killpg(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
            self._disconnect()
        shutil.rmtree(self._profile, ignore_errors=True)

    def call(self, method, **params):
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while (reply := self._receive()).get("id") != self._last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply}")
        return reply["result"]

    def open(self, path, fragment=""):
        for url in ("about:blank", path.resolve().as_uri() + fragment):
            self.problems, self.requests = [], []
            self._navigate(url)
        self.settle()

    def settle(self):
        """Waits until the page has drawn what is due."""
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def back(self):
        self.evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })")
        self.settle()

    def each(self, selector, script):
        """The value of `script` for each element `e` that matches."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map((e) => {script})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def click(self, selector, text="", across=0.5, down=0.5, times=1):
        """Clicks the first match that holds `text`, at a part of its width and of its height."""
        element = f"document.querySelectorAll({json.dumps(selector)})"
        element += f"[{[text in own for own in self.texts(selector)].index(True)}]"
        # Firefox brings the parts of an SVG only up to the window's edge.
        scroll = "e.scrollIntoView({block: e.ownerSVGElement ? 'center' : 'nearest'})"
        box = self.evaluate(f"((e) => ({scroll}, e.getBoundingClientRect().toJSON()))({element})")
        self._click(box["x"] + across * box["width"], box["y"] + down * box["height"], times)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self._press(key)
        self.settle()


def _high_pipe():
    """A pipe whose ends are clear of the descriptors 3 and 4, on which Chromium expects them."""
    low = os.pipe()
    high = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in low]
    for end in low:
        os.close(end)
    return high


class Chromium(Browser):
    NAMES = ("chromium", "chromium-browser", "google-chrome")
    FLAGS = (
        "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
        "--no-first-run", "--disable-background-networking", "--disable-component-update",
        "--disable-sync",
    )  # fmt: skip

    def _start(self, scheme):
        self._session, self._unread, self._loaded = {}, b"", False
        their_input, self._commands = _high_pipe()
        self._replies, their_output = _high_pipe()
        arguments = [*self.FLAGS, f"--user-data-dir={self._profile}"]
        arguments += ["--no-sandbox"] if os.geteuid() == 0 else []
        self._spawn(
            arguments,
            [(os.POSIX_SPAWN_DUP2, their_input, 3), (os.POSIX_SPAWN_DUP2, their_output, 4)],
        )
        os.close(their_input)
        os.close(their_output)

        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def _disconnect(self):
        os.close(self._commands)
        os.close(self._replies)

    def _send(self, message):
        os.write(self._commands, json.dumps({**message, **self._session}).encode() + b"\0")

    def _receive(self):
        while b"\0" not in self._unread:
            is_ready = select.select([self._replies], [], [], PATIENCE_S)[0]
            if not (chunk := os.read(self._replies, 1 << 20) if is_ready else b""):
                raise RuntimeError("Chromium ended, or stopped answering")
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        method, params = message.get("method"), message.get("params")
        if method == "Runtime.exceptionThrown":
            self.problems.append(params["exceptionDetails"])
        elif method == "Log.entryAdded" and params["entry"]["level"] == "error":
            self.problems.append(params["entry"]["text"])
        elif method == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        self._loaded |= method == "Page.loadEventFired"
        return message

    def _navigate(self, url):
        self._loaded = False
        self.call("Page.navigate", url=url)
        while not self._loaded:
            self._receive()

    def _click(self, x, y, times):
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": count, "x": x, "y": y}
                self.call("Input.dispatchMouseEvent", **event)

    def _press(self, key):
        text = key if len(key) == 1 else "\r" if key == "Enter" else ""
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def evaluate(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")


class WebSocket:
    """As much of a client as BiDi needs: text messages, to a port of this machine."""

    def __init__(self, host, port, path):
        self._socket = socket.create_connection((host, port), PATIENCE_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self._socket.makefile("rb")
        self._socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: {host}:{port}\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n\r\n".encode()
        )
        reply = list(iter(lambda: self._input.readline().strip(), b""))
        if not reply or b" 101 " not in reply[0]:
            raise ConnectionError(f"no WebSocket: {reply}")

    def close(self):
        self._input.close()
        self._socket.close()

    def send(self, text):
        mask = b"mask"  # a client must use one, and Firefox refuses one of zeros
        data = bytes(byte ^ mask[index % 4] for index, byte in enumerate(text.encode()))
        size = len(data)
        if size < 126:
            head = struct.pack("!B", 0x80 | size)
        else:
            head = (
                struct.pack("!BH", 0xFE, size) if size < 65536 else struct.pack("!BQ", 0xFF, size)
            )
        self._socket.sendall(b"\x81" + head + mask + data)

    def receive(self):
        message, is_last = b"", False
        while not is_last:
            head = self._input.read(2)
            if len(head) < 2:
                raise RuntimeError("Firefox ended")
            is_last, size = head[0] & 0x80, head[1]
            if size >= 126:
                size = int.from_bytes(self._input.read(2 if size == 126 else 8), "big")
            message += self._input.read(size)
        return message.decode()


class Firefox(Browser):
    NAMES = ("firefox-esr", "firefox")
    KEYS = (
        ("Enter", "\ue006"), ("Escape", "\ue00c"), ("End", "\ue010"), ("Home", "\ue011"),
        ("ArrowLeft", "\ue012"), ("ArrowUp", "\ue013"), ("ArrowRight", "\ue014"),
        ("ArrowDown", "\ue015"),
    )  # fmt: skip

    def _start(self, scheme):
        self._connection = None
        preferences = {
            "layout.css.prefers-color-scheme.content-override": ["dark", "light"].index(scheme),
            "network.dns.disabled": True,
            "dom.ipc.processPrelaunch.enabled": False,
            "general.smoothScroll": False,
        }
        lines = [
            f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items()
        ]
        (self._profile / "user.js").write_text("\n".join(lines))
        arguments = ["--headless", "--no-remote", "--remote-debugging-port=0"]
        self._spawn([*arguments, "--profile", str(self._profile)], HOME=str(self._profile))

        server = self._server()
        self._connection = WebSocket(server["ws_host"], server["ws_port"], "/session")
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])
        self._tab = self.call("browsingContext.create", type="tab")["context"]

    def _server(self):
        """Where Firefox listens, which it writes down once it does."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            try:
                return json.loads((self._profile / "WebDriverBiDiServer.json").read_text())
            except (FileNotFoundError, ValueError):
                time.sleep(0.05)
        raise RuntimeError("Firefox did not start")

    def _disconnect(self):
        if self._connection:
            self._connection.close()

    def _send(self, message):
        self._connection.send(json.dumps(message))

    def _receive(self):
        message = json.loads(self._connection.receive())
        method, params = message.get("method"), message.get("params")
        if method == "log.entryAdded" and params["level"] == "error":
            self.problems.append(params["text"])
        elif method == "network.beforeRequestSent" and params["context"] == self._tab:
            self.requests.append(params["request"]["url"])
        return message

    def _navigate(self, url):
        self.call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("input.performActions", context=self._tab, actions=[source])

    def _click(self, x, y, times):
        """Firefox takes any two quick clicks for a double one, unless its input is reset."""
        self.call("input.releaseActions", context=self._tab)
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *click * times])

    def _press(self, key):
        value = dict(self.KEYS).get(key, key)
        self._perform("key", [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")])

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self._tab, viewport=size)

    def evaluate(self, script):
        reply = self.call(
            "script.evaluate",
            expression=f"Promise.resolve({script}).then((value) => JSON.stringify(value ?? null))",
            target={"context": self._tab},
            awaitPromise=True,
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['exceptionDetails']['text']}")
        return json.loads(reply["result"]["value"])
