"""A web app in a phone-sized Chromium."""

import base64
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from tapgraph.actions import Action, Click, Key, LongPress, Open, Swipe, Type, Wait
from tapgraph.addresses import is_loopback
from tapgraph.errors import InputError
from tapgraph.ingest.recorders.device import UNRESTRICTED, Observation, RequestPolicy, StepReport
from tapgraph.ingest.recorders.removal_link import may_remove_item
from tapgraph.ingest.recorders.request_guard import RequestGuard
from tapgraph.ingest.recorders.sign_in import Form, FormField
from tapgraph.ingest.recorders.web_dump import Dump, dump_page, script
from tapgraph.ingest.recorders.web_interceptor import Interceptor
from tapgraph.ingest.recorders.web_request import redact_urls
from tapgraph.render.chromium import launch

if TYPE_CHECKING:
    from playwright.sync_api import Dialog, Page, Request, ViewportSize

_VIEWPORT: ViewportSize = {"width": 360, "height": 800}
_REST_SECONDS = 5.0
_HOLD_MS = 600
_DEFAULT_PORTS = {"http": 80, "https": 443}

_REST = "limit => window[Symbol.for('tapgraph.rest')]?.(limit)"
_BEGIN_STEP = "step => window[Symbol.for('tapgraph.requests')]?.beginStep(step) ?? {}"
_TAKE_REPORT = "() => window[Symbol.for('tapgraph.requests')]?.takeReport() ?? {}"
_FAST_FORWARD = "() => window[Symbol.for('tapgraph.timers')]?.fastForward()"
_SELECT_FIELD = """() => {
    let field = document.activeElement;
    while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
    if (!field?.matches(":read-write")) return false;
    document.execCommand("selectAll");
    return true;
}"""
# A finger's fling would make the distance vary, so what lies under it moves by exactly the stroke.
_SCROLL = """([x, y, left, top]) => {
    for (let at = document.elementFromPoint(x, y); at && !at.matches("html"); at = at.parentElement) {
        const before = [at.scrollLeft, at.scrollTop].join();
        if (/auto|scroll/.test(getComputedStyle(at).overflow)) at.scrollBy({ left, top, behavior: "instant" });
        if (before !== [at.scrollLeft, at.scrollTop].join() || at.matches(":modal")) return;
    }
    scrollBy({ left, top, behavior: "instant" });
}"""


class WebDevice:
    """Opens a web app, and keeps the browser on its origin. A thread can have one of these open at a time.

    with WebDevice("http://localhost:3000") as device:
        device.perform(Click(270, 600))
        screen = device.observe().screen()
    """

    can_block_requests = True

    def __init__(self, url: str, *, app: str = "", density: float = 1.5) -> None:
        self._url, self._origin, self._density = url, _origin(url), density
        if self._origin is None:
            raise InputError("the app's address must be a URL that starts with http:// or https://")
        self.app, self._display_url = app, redact_urls(re.sub(r"""[\s"]""", "_", url))
        self.size = round(_VIEWPORT["width"] * density), round(_VIEWPORT["height"] * density)
        self._loading: set[Request] = set()
        self._held_back = False
        self._refused_url = ""
        self._guard = RequestGuard()
        self._focused_typing: tuple[str, RequestPolicy] | None = None  # the text and policy of the last action
        self._step_url, self._is_link_step = "", False
        self._main_frame_id, self._is_effect_cancelled = "", False

    def __enter__(self) -> Self:
        from playwright.sync_api import Error, sync_playwright

        self._failure = Error
        with ExitStack() as stack:
            self._browser = launch(stack.enter_context(sync_playwright()), ["--block-new-web-contents"])
            self._interceptor = Interceptor(self._browser, self._guard, self._accept_document)
            self.restart()
            self.app = self.app or self._own_name()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._stack, suppress(self._failure):
            # Pages close while requests are still intercepted. After an interrupt, a Playwright call can hang.
            if error_type is None or issubclass(error_type, Exception):
                self._close_pages()

    def restart(self) -> None:
        """Opens the first page with no cookies, storage or history."""
        with self._explained():
            self._close_pages()
            self._guard.reset_run()
            self._focused_typing = None
            self._page = self._new_page()
            self._devtools = self._page.context.new_cdp_session(self._page)
            # A session captures at its own metrics, and takes a quarter of the time of Playwright's screenshot.
            metrics = {**_VIEWPORT, "deviceScaleFactor": self._density, "mobile": True}
            self._devtools.send("Emulation.setDeviceMetricsOverride", metrics)
            self._devtools.on("Page.windowOpen", lambda _: self._hold_back())
            self._devtools.on("Page.frameNavigated", self._note_navigation)
            self._devtools.send("Page.enable")
            self._refused_url = ""
            try:
                self._page.goto(self._url, wait_until="domcontentloaded")
            except self._failure:
                if not self._refused_url:
                    raise
                target = redact_urls(self._refused_url)
                raise InputError(f"{self._display_url} redirects to {target}; record that address instead") from None
            self._rest()

    def observe(self) -> Observation:
        with self._explained():
            try:
                return self._capture()
            except self._failure:  # the page went elsewhere by itself
                self._rest()
                return self._capture()

    def perform(self, action: Action, policy: RequestPolicy = UNRESTRICTED) -> bool:
        """Acts, and waits until the page is at rest. False if it tried to leave the page's window or origin."""
        self._loading.clear()
        self._held_back = self._is_effect_cancelled = False
        with self._explained():
            self._act(action, policy)
            self._rest()
        return not self._held_back

    def finish_step(self) -> StepReport:
        has_run_timers, report = True, {}
        with self._explained():
            with suppress(self._failure):  # a timer replaced the document
                has_run_timers = bool(self._page.evaluate(_FAST_FORWARD))
            if has_run_timers:
                self._rest()
            if self._guard.has_blocked_requests:
                with suppress(self._failure):
                    report = self._page.evaluate(_TAKE_REPORT)
        blocked_requests = self._guard.take_blocked_requests(
            has_navigated=self._page.url != self._step_url,
            is_link=self._is_link_step,
            is_stub_read=report.get("isStubRead", False),
            background_urls=report.get("backgroundUrls", ()),
            unawaited_urls=report.get("unawaitedUrls", ()),
        )
        return StepReport(blocked_requests, has_run_timers, self._is_effect_cancelled)

    def _act(self, action: Action, policy: RequestPolicy) -> None:
        page, point = self._page, None
        if action.points:
            zoom, left, top = page.evaluate("() => ['scale', 'offsetLeft', 'offsetTop'].map((k) => visualViewport[k])")
            scale = self._density * zoom
            x, y = (value / scale for value in action.points[0])
            point = x, y
        form = self._begin_step(action, policy, point)
        match action:
            case Click():
                self._click(x, y, policy, form)
            case LongPress():
                self._click(x, y, policy, form, _HOLD_MS)
            case Swipe():
                stroke = (action.x - action.x2) / scale, (action.y - action.y2) / scale
                page.evaluate(_SCROLL, [x + left, y + top, *stroke])
            case Type():
                if action.points:
                    self._click(x, y, policy, form)
                if page.evaluate(_SELECT_FIELD):
                    self._guard.note_typing(action.text)
                    self._focused_typing = action.text, policy
                    page.keyboard.insert_text(action.text)
            case Key(key="back"):
                self._go_back()
            case Key(key="enter"):
                page.keyboard.press("Enter")
            case Open():
                self.restart()
            case Wait():
                pass
            case _:
                raise InputError(
                    f"a web app cannot take '{action.gesture}'; use click, long_press, swipe, type, back, enter or open"
                )

    def _begin_step(self, action: Action, policy: RequestPolicy, point: tuple[float, float] | None) -> Form | None:
        """Returns the form that the action may submit as a sign-in."""
        may_sign_in = bool(policy.credentials) and (isinstance(action, Click) or action == Key("enter"))
        step = {"point": point, "isGuarded": not policy.allows_writes, "includesForm": may_sign_in}
        target, form = self._page.evaluate(_BEGIN_STEP, step), None
        if described := target.get("form"):
            fields = tuple(FormField(**field) for field in described["fields"])
            form = Form(described["label"], described["title"], fields)
        self._step_url, self._is_link_step = self._page.url, bool(target.get("isLink")) or action == Key("back")
        link_url = target.get("symbolLinkUrl") if isinstance(action, Click | LongPress) else None
        is_removal = link_url and may_remove_item(link_url, self._list_history_urls())
        self._guard.begin_step(self._page.url, link_url if is_removal else None)
        if isinstance(action, Swipe | Wait):  # a page that loads more rows on a scroll does so by itself
            self._guard.set_policy(policy)
        else:
            self._guard.begin_input(policy, form)
        return form

    def _click(self, x: float, y: float, policy: RequestPolicy, form: Form | None, hold_ms: int = 0) -> None:
        typing, self._focused_typing = self._focused_typing, None
        if typing is None or (policy.allows_writes and typing[1].allows_writes):
            self._page.mouse.click(x, y, delay=hold_ms)
            return
        # The press blurs the field that was typed in, and a save on blur is an effect of that typing.
        text, typing_policy = typing
        self._page.mouse.move(x, y)
        self._guard.begin_input(typing_policy, form, blurred_text=text)
        self._page.mouse.down()
        self._rest()
        self._page.wait_for_timeout(hold_ms)
        # After a blocked save the step is discarded, so the click must not write either.
        self._guard.begin_input(RequestPolicy() if self._guard.has_blocked_blur else policy, form)
        self._page.mouse.up()

    def _go_back(self) -> None:
        if self._dump().floating:
            self._page.keyboard.press("Escape")
            return
        earlier_urls = self._list_history_urls()[:-1]
        if earlier_urls and _origin(earlier_urls[-1]) == self._origin:
            self._guard.note_back_navigation(earlier_urls[-1])
            with suppress(self._failure):  # a form's answer cannot be loaded again: the browser shows its own page
                self._page.go_back(wait_until="commit")

    def _list_history_urls(self) -> list[str]:
        """Returns the URLs of the session history, up to and including the current entry."""
        history = self._devtools.send("Page.getNavigationHistory")
        return [entry["url"] for entry in history["entries"][: history["currentIndex"] + 1]]

    def _new_page(self) -> Page:
        context = self._browser.new_context(
            viewport=_VIEWPORT,
            device_scale_factor=self._density,
            is_mobile=True,
            has_touch=True,
            reduced_motion="reduce",
            accept_downloads=False,
            service_workers="block",
        )
        context.add_init_script(script("web_watch.js"))
        page = context.new_page()
        self._interceptor.attach_page(page)
        page.on("request", lambda request: self._loading.add(request))
        page.on("requestfinished", lambda request: self._loading.discard(request))
        page.on("requestfailed", self._note_failure)
        page.on("download", lambda _: self._hold_back())
        page.on("filechooser", lambda _: self._hold_back())
        page.on("dialog", self._dismiss)
        return page

    def _close_pages(self) -> None:
        for context in self._browser.contexts:
            context.close()

    def _accept_document(self, url: str, frame_id: str) -> bool:
        if _origin(url) != self._origin:
            self._held_back, self._refused_url = True, url
            self._is_effect_cancelled |= frame_id == self._main_frame_id
        return _origin(url) == self._origin

    def _note_navigation(self, event: dict[str, Any]) -> None:
        if "parentId" not in event["frame"]:
            self._guard.note_new_document()
            self._focused_typing, self._step_url = None, ""
            self._main_frame_id, self._is_effect_cancelled = event["frame"]["id"], False

    def _note_failure(self, request: Request) -> None:
        self._loading.discard(request)
        if request.is_navigation_request():  # as for a mailto: link
            self._held_back = True

    def _dismiss(self, dialog: Dialog) -> None:
        self._held_back = True
        self._is_effect_cancelled |= dialog.type != "alert"  # an alert has no other answer
        dialog.dismiss()

    def _hold_back(self) -> None:
        self._held_back = self._is_effect_cancelled = True

    def _rest(self) -> None:
        deadline = time.monotonic() + _REST_SECONDS
        while (left := deadline - time.monotonic()) > 0 and not self._page.is_closed():
            was_loading = bool(self._loading)
            with suppress(self._failure):  # a new document took this one's place
                if self._page.evaluate(_REST, left * 1000):
                    self._held_back = True
                if not was_loading and not self._loading:
                    break
        for page in self._page.context.pages:
            if page is not self._page:
                page.close()

    def _dump(self) -> Dump:
        app = self.app if _origin(self._page.url) == self._origin else "browser"  # as for its error pages
        return dump_page(self._page, app, self.size, self._density)

    def _capture(self) -> Observation:
        hierarchy = self._dump().xml
        picture = self._devtools.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        return Observation(base64.b64decode(picture["data"]), hierarchy)

    def _own_name(self) -> str:
        """Never holds the port, which may differ from one recording to the next."""
        declared = self._page.evaluate("() => document.querySelector('meta[name=application-name]')?.content ?? ''")
        host = urlsplit(self._url).hostname or ""
        site = re.split(r" [|·–—-] ", self._page.title())[-1]  # as in "Log in | Shop"
        name = declared or (site if is_loopback(host) else "")
        return " ".join("".join(filter(str.isprintable, name)).split())[:60] or host

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._failure as error:
            cause = error.message.partition("\n")[0].partition(": ")[2].partition(" at ")[0]
            message = f"{self._display_url} failed in the browser ({redact_urls(cause)}); check that it is up"
            raise InputError(message) from None


def _origin(url: str) -> tuple[str, str, int] | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _DEFAULT_PORTS and parts.hostname:
            return parts.scheme, parts.hostname.encode("idna").decode(), parts.port or _DEFAULT_PORTS[parts.scheme]
    return None
