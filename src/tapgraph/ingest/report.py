"""What an ingest stored, and what it skipped."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tapgraph.ingest.recording import Skip


@dataclass
class IngestReport:
    """The counts are of what was new. `known_steps` were in the graph already."""

    runs: int = 0
    screens: int = 0
    clusters: int = 0
    steps: int = 0
    waits: int = 0  # of the steps, the marked waits
    known_steps: int = 0
    updated_steps: int = 0  # of the known steps, those that gained an end, another note or a mask
    updated_runs: int = 0  # stored runs that now have another split or instruction
    skips: list[Skip] = field(default_factory=list, repr=False)

    @property
    def skipped(self) -> dict[str, int]:
        """How many were skipped for each reason, the commonest first."""
        return dict(Counter(skip.reason for skip in self.skips).most_common())

    def to_dict(self) -> dict[str, Any]:
        skips = [{"file": skip.file, "reason": skip.reason, "detail": skip.detail} for skip in self.skips]
        return vars(self) | {"skipped": self.skipped, "skips": skips}
