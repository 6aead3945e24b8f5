"""A warm Chromium with one tab, which can draw HTML and do nothing else."""

import asyncio
import base64
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from playwright.async_api import Browser, CDPSession, Error, Page, Playwright, Route, async_playwright

from tapgraph.render.chromium import find_chromium, launch_async, profile_of

_HOME = "http://page.invalid/"  # answered here, to give the tab a policy that outlives every page written into it
_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'"
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # also stops preconnects, which a policy does not cover
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-checker-imaging",  # a large picture must be in the first frame
)
# The headless shell can draw one frame on demand, instead of waiting for the display's next beats.
_ON_DEMAND_FLAGS = ("--enable-begin-frame-control", "--run-all-compositor-stages-before-draw")
_PAGES_A_DOCUMENT = 200  # a document keeps the pictures of every page that was written into it
_PNG = {"format": "png", "optimizeForSpeed": True}
_HTTP_EQUIV = re.compile(r"-(?i:(?<=http-)(?=equiv))")  # the hyphen comes first, so that the scan is fast
# Undoes what outlives a page (its colour scheme and its scrolling), and runs the caller's script once all has loaded.
# Named elements of a page can shadow the members of `document`, so its prototype is asked.
_ONCE_LOADED = """(script => {
  const ask = (name) => Reflect.get(Document.prototype, name, document);
  const scheme = Object.assign(ask('createElement').call(document, 'meta'), {name: 'color-scheme'});
  ask('documentElement').appendChild(scheme).remove();
  scrollTo({left: 0, top: 0, behavior: 'instant'});
  Element.prototype.getBoundingClientRect.call(ask('documentElement'));
  return ask('readyState') == 'complete' && ask('fonts').status == 'loaded' ? String(script()) : null;
})(() => (%s
))"""


@dataclass
class Tab:
    """Each has its own browser: two frames drawn on demand at once crash a shared one."""

    playwright: Playwright
    browser: Browser
    page: Page
    session: CDPSession
    frame: str
    on_demand: bool
    profile: str
    size: tuple[int, int] = (0, 0)
    drawn: int = 0

    @classmethod
    async def start(cls) -> Self:
        path = find_chromium()
        on_demand = sys.platform != "darwin" and (path is None or bool(re.search("headless.shell", path)))
        playwright = await async_playwright().start()
        try:
            browser = await launch_async(playwright, _FLAGS + (_ON_DEMAND_FLAGS if on_demand else ()))
            return cls(playwright, browser, *await _open(browser, on_demand), on_demand, await profile_of(browser))
        except BaseException:
            await playwright.stop()
            raise

    async def stop(self) -> None:
        with suppress(Exception):  # the browser may be dead or stuck; stopping Playwright then ends it
            await asyncio.wait_for(self.browser.close(), 5)
        await self.playwright.stop()
        shutil.rmtree(self.profile, ignore_errors=True)  # Playwright leaves a killed browser's behind

    async def draw(self, html: str, width: int, height: int, script: str) -> tuple[bytes, str]:
        self.drawn += 1
        if self.drawn % _PAGES_A_DOCUMENT == 0:
            await self.page.goto(_HOME)
        if self.size != (width, height):
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            await self.session.send("Emulation.setDeviceMetricsOverride", metrics)
            self.size = width, height
        # A page's own policy would stay on the tab and bind the next page. As an entity the hyphen still
        # reads the same in text, but no longer spells the attribute.
        await self.session.send(
            "Page.setDocumentContent", {"frameId": self.frame, "html": _HTTP_EQUIV.sub("&#45;", html)}
        )
        answer = await self._once_loaded(script)
        return base64.b64decode(await self._capture()), answer

    async def _once_loaded(self, script: str) -> str:
        request = {"expression": _ONCE_LOADED % script, "returnByValue": True}
        while "exceptionDetails" not in (reply := await self.session.send("Runtime.evaluate", request)):
            if (answer := reply["result"].get("value")) is not None:
                return str(answer)
            await asyncio.sleep(0.002)
        raise Error("its layout could not be read")

    async def _capture(self) -> str:
        if not self.on_demand:
            return str((await self.session.send("Page.captureScreenshot", _PNG))["data"])
        while True:  # the first frame of a new or resized tab can come without a picture
            frame = await self.session.send("HeadlessExperimental.beginFrame", {"screenshot": _PNG})
            if data := frame.get("screenshotData"):
                return str(data)


async def _open(browser: Browser, on_demand: bool) -> tuple[Page, CDPSession, str]:
    """A guarded page, its session, and the id of its frame."""
    context = await browser.new_context(java_script_enabled=False, offline=True, no_viewport=True)
    await context.route("**/*", _answer)
    # Playwright has no option for frames on demand, but it adopts a tab that is made in its context.
    browser_session = await browser.new_browser_cdp_session()
    (context_id,) = (await browser_session.send("Target.getBrowserContexts"))["browserContextIds"]
    options = {"url": "about:blank", "browserContextId": context_id, "enableBeginFrameControl": on_demand}
    async with context.expect_page() as opened:
        target = await browser_session.send("Target.createTarget", options)
    page = await opened.value
    page.on("crash", lambda _: browser.close())  # else what is sent to a killed page is never answered
    await page.goto(_HOME)
    return page, await context.new_cdp_session(page), target["targetId"]


async def _answer(route: Route) -> None:
    with suppress(Error):  # the tab may have closed meanwhile
        if route.request.url == _HOME:
            await route.fulfill(content_type="text/html; charset=utf-8", headers={"Content-Security-Policy": _POLICY})
        else:
            await route.abort()
