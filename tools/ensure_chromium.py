"""Finds a Chromium that starts, or installs one: Debian's where that is allowed, else Playwright's own."""

import os
import shutil
import subprocess
import sys

from tapgraph.errors import TapgraphError
from tapgraph.render.renderer import Renderer

_DEBIAN = [
    "chromium-headless-shell",
    "libfribidi0",
    "fonts-roboto-unhinted",
    "fonts-noto-core",
    "fonts-noto-cjk",
    "fonts-noto-color-emoji",
]


def problem() -> str:
    try:
        with Renderer() as renderer:
            renderer.render("", 10, 10)
    except TapgraphError as error:
        return str(error)
    return ""


def main() -> None:
    if problem() and shutil.which("apt-get") and os.geteuid() == 0:
        print("Installing Chromium and fonts with apt-get", file=sys.stderr)
        quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--no-install-recommends", "-y", *_DEBIAN]):
            subprocess.run(["apt-get", "-qq", *arguments], env=quietly, stdout=subprocess.DEVNULL, check=False)
    if problem():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"], check=False)
        sys.exit(problem() or 0)


if __name__ == "__main__":
    main()
