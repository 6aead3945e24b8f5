import re
from collections import Counter
from pathlib import Path

import click

from tapgraph.commands.common import json_option
from tapgraph.commands.output import print_json, printable, progress_bar
from tapgraph.errors import InputError
from tapgraph.files import read_text
from tapgraph.generation.output_files import write_output
from tapgraph.render.renderer import Renderer


@click.command("render")
@click.argument(
    "pages", metavar="PAGE.html...", nargs=-1, required=True, type=click.Path(True, dir_okay=False, path_type=Path)
)
@click.option("--size", default="1080x2400", metavar="WxH", show_default=True, help="The picture's size in pixels.")
@click.option("--out", type=Path, required=True, metavar="DIR", help="Each page becomes DIR/PAGE.png.")
@json_option
def command(pages: tuple[Path, ...], size: str, out: Path, as_json: bool) -> None:
    """Turn HTML pages into PNGs, with script, network and file access off.

    \b
    Example:
      tapgraph render next/level2.html --size 1080x2400 --out pictures/
    """
    sides = re.fullmatch(r"\s*(\d{1,9})\s*[xX×*,]\s*(\d{1,9})\s*", size)
    if not sides:
        raise InputError(f"--size {size!r} is not a size; write it as 1080x2400")
    pages = tuple(dict.fromkeys(pages))
    ((stem, count),) = Counter(page.stem for page in pages).most_common(1)
    if count > 1:
        raise InputError(f"{count} pages would each become {stem}.png; rename them, or give each its own --out")
    files = [out / f"{page.stem}.png" for page in pages]
    with Renderer() as renderer, progress_bar("Rendering") as progress:
        pictures = renderer.render_many(map(read_text, pages), int(sides[1]), int(sides[2]))
        for done, (file, png) in enumerate(zip(files, pictures, strict=True), 1):
            write_output(file, png)
            progress(done, len(files))
    if as_json:
        print_json({"files": files})
    else:
        click.echo("\n".join(map(printable, files)))
