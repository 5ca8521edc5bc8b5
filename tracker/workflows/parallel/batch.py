"""Tracking many videos, on all cores or on a cluster."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, writing
from tracker.tracking import Start, is_compiled, warm_up
from tracker.workflows import Progress
from tracker.workflows.parallel.jobs import Job, read_jobs
from tracker.workflows.parallel.pool import map_jobs
from tracker.workflows.track.run import Summary
from tracker.workflows.track.video import track_video


@dataclass(frozen=True, slots=True)
class Outcome:
    line: int
    """In the jobs file."""
    video: str
    status: Literal["done", "skipped", "failed"]
    """A job is skipped when an earlier run has finished it."""
    outputs: tuple[Path, ...] = ()
    summary: Summary | None = None
    error: str | None = None


def run_batch(
    jobs: PathLike,
    *,
    folder: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    notify: Callable[[str], None] | None = None,
) -> list[Outcome]:
    """Run every job of a CSV file, going on past failures, and return outcomes in the file's order.

    Outputs go in `folder`, by default the file's own. `overwrite` runs finished jobs again.
    `notify` is told at once of each failure, and of anything else that the user should know.
    """
    notify = notify or (lambda message: None)
    listed, ignored = read_jobs(Path(jobs), None if folder is None else Path(folder))
    if ignored:
        notify(f"Passing over columns that are not options: {', '.join(ignored)}.")
    finished = map_jobs(partial(_run, overwrite), listed, workers=workers, scheduler=scheduler)
    if scheduler is None and not is_compiled():
        warm_up()  # once, and not in every worker
    outcomes = []
    with closing(finished):  # type: ignore[type-var]
        for job, outcome in finished:
            if isinstance(outcome, TrackerError):
                outcome = Outcome(job.line, job.video, "failed", error=str(outcome))
            notes = outcome.summary.notes if outcome.summary else []
            for message in [f"failed: {outcome.error}"] if outcome.error else notes:
                notify(f"Line {job.line} ({Path(job.video).name}) {message}")
            outcomes.append(outcome)
            if progress:
                progress(len(outcomes), len(listed))
    return sorted(outcomes, key=lambda outcome: outcome.line)


def _run(overwrite: bool, job: Job) -> Outcome:
    if job.error:
        raise TrackerError(job.error)
    for output in job.outputs:
        with writing(output):
            output.parent.mkdir(parents=True, exist_ok=True)
    keywords: list[dict[str, Any]] = job.starts
    starts = [Start(**start) for start in keywords]
    run = track_video(job.video, starts, overwrite=overwrite, resume=not overwrite, **job.options)
    if run.earlier is not None and not run.earlier.complete:
        run.earlier = None  # from the beginning, so that results do not depend on where it stopped
    if run.earlier is not None and all(output.exists() for output in job.outputs):
        return Outcome(job.line, job.video, "skipped", tuple(job.outputs))
    return Outcome(job.line, job.video, "done", tuple(job.outputs), run.finish())
