"""Tracking many videos, on all cores or on a cluster."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tracker.errors import TrackerError
from tracker.guide import settle_quality
from tracker.media.outputs import PathLike, writing
from tracker.tracking import Settings, Start, is_compiled, warm_up
from tracker.workflows import OnProgress
from tracker.workflows.parallel.jobs import Job, read_jobs
from tracker.workflows.parallel.pool import check_pool, map_jobs
from tracker.workflows.parallel.table import SummaryTable
from tracker.workflows.track.request import TimedStart
from tracker.workflows.track.summary import Summary
from tracker.workflows.track.video import track_video


@dataclass(frozen=True, slots=True)
class JobReport:
    line: int
    """In the jobs file."""
    video: str
    status: Literal["done", "skipped", "failed"]
    """A job is skipped when an earlier run has finished it."""
    outputs: tuple[Path, ...] = ()
    summary: Summary | None = None
    error: str | None = None
    doubts: Sequence[str] = ()
    """Lines on the objects that were lost, and found again."""


def run_batch(
    jobs: PathLike,
    *,
    folder: PathLike | None = None,
    quality: str | None = None,
    summary: PathLike | None = None,
    zones: str | Sequence[str] | None = None,
    lines: str | Sequence[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    notify: Callable[[str], None] | None = None,
) -> list[JobReport]:
    """Run every job of a CSV file, going on past failures, and report on each in the file's order.

    Outputs go in `folder`, by default the file's own. `quality` is for rows that give none.
    `summary` names one table over all jobs, with `zones` and `lines` as for `export_result`.
    `overwrite` runs finished jobs again. `notify` is told at once of each failure and loss, and of
    anything else that the user should know.
    """
    notify = notify or (lambda message: None)
    check_pool(workers, scheduler)
    listed, ignored = read_jobs(Path(jobs), None if folder is None else Path(folder))
    if ignored:
        notify(f"Passing over columns that are not options: {', '.join(ignored)}.")
    table = SummaryTable(summary, zones, lines)
    table.check(Path(jobs), listed)
    shared: dict[str, Any] = {"overwrite": overwrite, "resume": not overwrite, "quality": quality}
    Settings(quality=quality or "fast")  # a wrong word is refused once, and not by every job
    if scheduler is None:  # once, and not in every worker
        if any("quality" not in job.options and _is_new(job, overwrite) for job in listed):
            shared["without_guide"] = settle_quality(quality, notify) == "fast"
        if not is_compiled():
            warm_up()
    reports = []
    finished = map_jobs(partial(_run, shared), listed, workers=workers, scheduler=scheduler)
    with closing(finished):  # type: ignore[type-var]
        for job, report in finished:
            if isinstance(report, TrackerError):
                report = JobReport(job.line, job.video, "failed", error=str(report))
            name = Path(job.video).name if Path(job.video).is_absolute() else job.video
            notes = [*report.summary.notes, *report.doubts] if report.summary else []
            for message in [f"failed: {report.error}"] if report.error else notes:
                notify(f"Line {job.line} ({name}) {message}")
            reports.append(report)
            if progress:
                progress(len(reports), len(listed))
    reports.sort(key=lambda report: report.line)
    results = {job.line: job.options["result"] for job in listed if not job.error}
    tracked = [results[report.line] for report in reports if report.status != "failed"]
    table.write(tracked, any(report.status == "done" for report in reports), overwrite, notify)
    return reports


def _is_new(job: Job, overwrite: bool) -> bool:
    return not job.error and (overwrite or not Path(job.options["result"]).exists())


def _run(shared: dict[str, Any], job: Job) -> JobReport:
    if job.error:
        raise TrackerError(job.error)
    for output in job.outputs:
        with writing(output):
            output.parent.mkdir(parents=True, exist_ok=True)
    keywords: list[dict[str, Any]] = job.starts
    timed = [TimedStart(Start(**k), **when) for k, when in zip(keywords, job.whens, strict=True)]
    run = track_video(job.video, timed_starts=timed, **shared | job.options)
    if run.earlier is not None and not run.earlier.complete:
        run.earlier = None  # from the beginning, so that results do not depend on where it stopped
    if run.earlier is not None and not run.outputs.products:
        return JobReport(job.line, job.video, "skipped", tuple(job.outputs))
    summary = run.finish()
    doubts = summary.doubts(run.header.objects)
    return JobReport(job.line, job.video, "done", tuple(job.outputs), summary, doubts=doubts)
