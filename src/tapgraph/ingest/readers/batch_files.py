"""Tells a file of `--batch` requests from a recording in tapgraph's own format, which has the same keys."""

import re
from collections.abc import Sequence

from tapgraph.ingest.recording import Capture, Recording, Skip

_REQUEST_FILE_NAME = re.compile(r"(?<![a-z])(?:requests?|batch|queries|questions)(?![a-z])", re.IGNORECASE)


def drop_batch_files(recordings: Sequence[Recording]) -> list[Recording]:
    """Replaces each file of requests with a skip.

    A file that may be either is one of requests if its name says so, or if another recording has some of its screens.
    """
    if not any(recording.ambiguous_file for recording in recordings):
        return list(recordings)
    recorded = {file for each in recordings if not each.ambiguous_file for file in _list_files(each)}
    detail = 'its lines are not known to follow each other; if they do, give the first a "run" name'
    return [
        Recording(skips=[Skip(name, "file looks like --batch requests", detail)])
        if (name := recording.ambiguous_file)
        and (_REQUEST_FILE_NAME.search(name.rpartition("/")[2]) or not recorded.isdisjoint(_list_files(recording)))
        else recording
        for recording in recordings
    ]


def _list_files(recording: Recording) -> set[object]:
    steps = (step for run in recording.runs for step in run.steps)
    captures: set[Capture | None] = {*recording.loose, *(end for step in steps for end in (step.before, step.after))}
    return {file for capture in captures if capture for file in (capture.screenshot, capture.hierarchy) if file}
