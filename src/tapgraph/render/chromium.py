"""Finding and starting Chromium."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tapgraph.errors import SetupError

if TYPE_CHECKING:
    from playwright import async_api, sync_api

# The headless shell comes first: it starts and draws fastest.
_CANDIDATES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Google\Chrome\Application\chrome.exe",
)
_QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--no-pings")
_FIX = "install Chromium, run `python -m playwright install chromium`, or set TAPGRAPH_CHROMIUM to a browser's path"


def find_chromium() -> str | None:
    """The browser that TAPGRAPH_CHROMIUM names, else an installed one, else None for Playwright's own."""
    if named := os.environ.get("TAPGRAPH_CHROMIUM"):
        if path := shutil.which(os.path.expanduser(named)):  # noqa: PTH111 (Path would drop a leading "./")
            return path
        raise SetupError(
            f"TAPGRAPH_CHROMIUM is {named!r}, which is not a program; set it to Chromium's path or unset it"
        )
    return next(filter(None, map(shutil.which, _CANDIDATES)), None)


def launch(playwright: sync_api.Playwright, flags: Sequence[str] = ()) -> sync_api.Browser:
    """Starts a headless Chromium that does no networking of its own."""
    options = _options(flags)
    with _explained(options["executable_path"]) as failure:
        if _may_sandbox():
            with suppress(failure):
                return playwright.chromium.launch(**options, chromium_sandbox=True)
        return playwright.chromium.launch(**options)


async def launch_async(playwright: async_api.Playwright, flags: Sequence[str] = ()) -> async_api.Browser:
    options = _options(["--enable-automation", *flags])  # else it does not tell `profile_of` its command line
    with _explained(options["executable_path"]) as failure:
        if _may_sandbox():
            with suppress(failure):
                return await playwright.chromium.launch(**options, chromium_sandbox=True)
        return await playwright.chromium.launch(**options)


async def profile_of(browser: async_api.Browser) -> str:
    """The temporary folder that Playwright made for this browser, or "" if there is none."""
    session = await browser.new_browser_cdp_session()
    words = (await session.send("Browser.getBrowserCommandLine"))["arguments"]
    folders = (word.partition("=")[2] for word in words if word.startswith("--user-data-dir="))
    # A script that wraps the browser may name a profile of the user's own.
    return next((folder for folder in folders if Path(folder).name.startswith("playwright_chromiumdev_profile-")), "")


def _options(flags: Sequence[str]) -> dict[str, Any]:
    return {"executable_path": find_chromium(), "args": [*_QUIET, *flags], "timeout": 60_000}


def _may_sandbox() -> bool:
    """Chromium's process sandbox refuses root, and many containers refuse it too."""
    return not hasattr(os, "geteuid") or os.geteuid() != 0


@contextmanager
def _explained(path: str | None) -> Iterator[type[Exception]]:
    from playwright.sync_api import Error

    try:
        yield Error
    except Error as error:
        if path is None and "Executable doesn't exist" in error.message:
            raise SetupError(f"no Chromium was found; {_FIX}") from None
        cause = error.message.partition("\n")[0].removeprefix("BrowserType.launch: ")
        raise SetupError(f"{Path(path or 'Chromium').name} did not start ({cause}); {_FIX}") from None
