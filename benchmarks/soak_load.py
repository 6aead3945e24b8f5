"""The clients of `soak.py`. Each kind of user asks at its own fixed rate, and raises at a wrong reply."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import httpx
from http_checks import unseen
from speed import corpus

MADE_UP = corpus.LARGE_APP
_REPORTS = ("depth", "dead-ends", "loops", "gateways", "hubs", "unstable", "coverage", "untried")


class WrongReply(Exception):
    pass


class Load:
    def __init__(self, url: str, asked: list[tuple[dict, dict]], captures: list[dict[str, bytes]], scratch: Path):
        self._http = httpx.Client(base_url=url, timeout=120, trust_env=False)
        self._asked, self._captures, self._scratch = asked, captures, scratch
        self._allowed = [question for question, answer in asked if answer["targets"]]
        self._chance = random.Random(0)
        self.requests = 0
        apps = [app["app"] for app in self.ask("GET", "api/apps") if app["runs"]]
        # An app's map also holds the pages of other apps that it leads to.
        self._pages = [page | {"app": app} for app in apps for page in self.ask("GET", f"api/pages?app={app}")]

    def users(self) -> dict[Callable[[], None], float]:
        """Each with the seconds from one of its turns to the next."""
        return {
            self.stored_check: 0.5,
            self.new_hierarchy: 0.25,
            self.new_capture: 4,
            self.bare_screenshot: 15,
            self.prediction: 4,
            self.session: 6,
            self.analysis: 3,
            self.explorer: 5,
            self.bad_request: 1,
        }

    def ask(self, method: str, path: str, status: int = 0, **parts: object):
        self.requests += 1
        reply = self._http.request(method, path, **parts)
        if reply.status_code != status:
            reply.raise_for_status()
            if status:
                raise WrongReply(f"{method} {path} gave {reply.status_code}, not {status}")
        return reply.json() if reply.headers.get("content-type") == "application/json" else reply.content

    def stored_check(self) -> None:
        question, answer = self._chance.choice(self._asked)
        if self.ask("POST", "api/check", json=question) != answer:
            raise WrongReply(f"{question} is not answered as it is in Python")

    def new_hierarchy(self) -> None:
        """No two of these screens show the same rows."""
        listing = [number for number, page in enumerate(corpus.pages_of(MADE_UP)[:40]) if page.detail is not None]
        shown = corpus.visit(MADE_UP, self._chance.choice(listing), self._chance)
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            tree = Path(folder, corpus.save(shown, Path(folder, "new"))["hierarchy"]).read_bytes()
        screen = self.ask("POST", "api/screens", files={"hierarchy": tree})["screen"]
        question = {"screen": screen, "action": self._chance.choice(shown.ways)[0]}
        self.ask("POST", "api/locate", json={"screen": screen})
        self.ask("POST", self._chance.choice(["api/check", "api/retrieve", "api/predict"]), json=question)

    def new_capture(self) -> None:
        files = self._chance.choice(self._captures)
        # Bytes past an image's end make it a new file, and cost the clients less than drawing on it does.
        files = files | {"screenshot": files["screenshot"] + self._chance.randbytes(8)}
        screen = self.ask("POST", "api/screens", files=files)["screen"]
        self.ask("POST", "api/targets", json={"screen": screen})
        self.ask("GET", f"api/screens/{screen}/thumbnail.jpg", params={"width": 1080})

    def bare_screenshot(self) -> None:
        files = {"screenshot": unseen(self._chance.choice(self._captures)["screenshot"])}
        screen = self.ask("POST", "api/screens", files=files)["screen"]
        self.ask("POST", "api/check", json={"screen": screen, "action": "click 500 300", "coordinates": "0-999"})

    def prediction(self) -> None:
        screen = self.ask("POST", "api/predict", json=self._chance.choice(self._allowed))["next"]
        if not self.ask("GET", f"api/screens/{screen}/screen.png").startswith(b"\x89PNG"):
            raise WrongReply("a predicted picture is not a PNG")

    def session(self) -> None:
        """A quarter of them are abandoned."""
        state = self.ask("POST", "api/sessions", json={"screen": self._chance.choice(self._allowed)["screen"]})
        path = f"api/sessions/{state['session']}"
        for _ in range(5):
            controls = self.ask("POST", "api/targets", json={"screen": state["screen"]})
            action = self._chance.choice([*(each["action"] for each in controls if each["targets"]), "key back"])
            state = self.ask("POST", f"{path}/step", json={"action": action or "key back"})["state"]
        self.ask("DELETE", f"api/sessions/{self.ask('POST', f'{path}/fork')['session']}")
        if self._chance.random() > 0.25:
            self.ask("DELETE", path)

    def analysis(self) -> None:
        page, word = self._chance.choice(self._pages), self._chance.randbytes(4).hex()
        self.ask("POST", "api/paths", json={"to": page["id"], "app": page["app"], "k": 2})
        self.ask("GET", "api/search", params={"query": f"{page['name']} {word}", "app": page["app"]})
        query = "MATCH (c:Cluster {id: $id})-[t:TRANSITION]->(d:Cluster) RETURN d.name AS page, t.count AS steps"
        self.ask("POST", "api/cypher", json={"query": query, "parameters": {"id": page["id"]}})

    def explorer(self) -> None:
        page = self._chance.choice(self._pages)
        for path in ("", "explorer/main.js", "api/apps"):
            self.ask("GET", path)
        listing = self._chance.choice(["map", "runs", "stats", f"reports/{self._chance.choice(_REPORTS)}"])
        self.ask("GET", f"api/{listing}", params={"app": page["app"]} if listing != "stats" else None)
        self.ask("GET", "api/page", params={"page": page["id"], "app": page["app"]})
        self.ask("GET", f"api/screens/{page['screen']}/thumbnail.jpg")

    def bad_request(self) -> None:
        word, screen = self._chance.randbytes(8).hex(), self._asked[0][0]["screen"]
        method, path, status, parts = self._chance.choice(
            [
                ("POST", "api/check", 400, {"json": {"screen": word, "action": "key back"}}),
                ("POST", "api/check", 400, {"json": {"screen": screen, "action": word}}),
                ("POST", "api/check", 400, {"content": word}),
                ("POST", "api/check", 404, {"json": {"screen": f"upload:{word}", "action": "key back"}}),
                ("POST", "api/screens", 400, {"files": {"screenshot": word.encode() * 100_000}}),
                ("POST", "api/screens", 400, {"files": {"hierarchy": f"<{word}".encode()}}),
                ("POST", "api/cypher", 400, {"json": {"query": f"MATCH (c:Cluster) SET c.name = '{word}'"}}),
                ("GET", f"api/sessions/{word}", 404, {}),
                ("GET", word, 404, {}),
            ]
        )
        self.ask(method, path, status, **parts)
