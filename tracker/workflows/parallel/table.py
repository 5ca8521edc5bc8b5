"""The one summary table of a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, check_outputs, claimed, draft_of, writing
from tracker.results.measures.places import parse_places
from tracker.workflows.parallel.jobs import Job
from tracker.workflows.report.export import export_result


@dataclass(frozen=True, slots=True)
class SummaryTable:
    path: PathLike | None
    zones: str | Sequence[str] | None
    lines: str | Sequence[str] | None

    def check(self, jobs_file: Path, jobs: list[Job]) -> None:
        """Refuse, before any work, a table that could not be made at its end."""
        places = parse_places(self.zones or (), self.lines or (), None)
        if self.path is None:
            if places:
                raise TrackerError("--zone and --line are for the table; name one with --summary")
            return
        if any(Path(self.path).resolve() in job.outputs for job in jobs):
            raise TrackerError(f"{self.path} is a job's output; give the table its own name")
        with writing(self.path):
            Path(self.path).parent.mkdir(parents=True, exist_ok=True)
        inputs: list[PathLike] = [jobs_file, *(name for job in jobs for name in job.inputs)]
        check_outputs([self.path], inputs=inputs, overwrite=True)

    def write(
        self, results: list[str], grown: bool, overwrite: bool, notify: Callable[[str], None]
    ) -> None:
        """An earlier table may have been edited. Without `overwrite` it gives way only if the batch
        has `grown` and the new table has every row of it."""
        if self.path is None or not results:
            return
        path, draft = Path(self.path), draft_of(self.path)
        with claimed([path], overwrite=True), writing(path):
            try:
                report = export_result(
                    results, draft, "summary", zones=self.zones, lines=self.lines
                )
                new = draft.read_bytes().splitlines()
                old = path.read_bytes().splitlines() if path.exists() else None
                rows = iter(new)
                if overwrite or old is None or (grown and all(row in rows for row in old)):
                    draft.replace(path.resolve())
                elif old != new:
                    notify(
                        f"Kept {path}, which differs from this run's table;"
                        " delete it, or give --summary another name."
                    )
            finally:
                draft.unlink(missing_ok=True)
        for note in report.notes:
            notify(note)
