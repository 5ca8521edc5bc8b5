"""`tracker locate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.cli.console import announce_compilation, count, progress, say
from tracker.parsing import parse_box, parse_range

if TYPE_CHECKING:
    from tracker.localisation import Match
    from tracker.workflows.find.locate import Located

_TEMPLATE, _WHERE, _HOW, _OUTPUTS = "Template", "Where to look", "Matching", "Outputs"
_REJECTED = 3  # the exit status when a part fails: 1 is an error, and 2 a mistyped command
_LISTED = 3  # defects in a row of the table


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


def command(
    template: Annotated[
        str,
        typer.Argument(
            help='A drawing, silhouette, photo, SVG or .npz file, or a polygon "X,Y X,Y X,Y ...".'
        ),
    ],
    images: Annotated[list[str], typer.Argument(help="Pictures, or folders of them.")],
    crop: Annotated[
        str | None, _option(_TEMPLATE, "X,Y,W,H", "The part of the template's picture to use.")
    ] = None,
    mask: Annotated[
        Path | None, _option(_TEMPLATE, "PNG", "Marks the object in the template's picture.")
    ] = None,
    like: Annotated[
        list[Path] | None,
        _option(
            _TEMPLATE, "IMAGE", "A close crop or cut-out that matches should look like; repeats."
        ),
    ] = None,
    angles: Annotated[
        str | None, _option(_WHERE, "LO,HI", "Rotations, in degrees clockwise. Default: all.")
    ] = None,
    scales: Annotated[
        str | None,
        _option(
            _WHERE,
            "LO,HI",
            "Sizes, as multiples of the template's. Default: from 1/12 of the picture up.",
        ),
    ] = None,
    mirror: Annotated[bool, _option(_WHERE, None, "Find mirror images too.", "--mirror")] = False,
    region: Annotated[
        str | None, _option(_WHERE, "X,Y,W,H", "Only objects with their centre in this box.")
    ] = None,
    near: Annotated[
        str | None,
        _option(_WHERE, "X,Y,W,H", "Outline the one object that is roughly in this box."),
    ] = None,
    min_score: Annotated[
        float | None, _option(_HOW, "0..1", "The least score. Default: 0.5, or 0.1 with --near.")
    ] = None,
    max_matches: Annotated[int | None, _option(_HOW, "N", "The most for each picture.")] = None,
    overlap: Annotated[
        float | None,
        _option(_HOW, "0..1", "The share of area two matches may have in common. Default: 0.6."),
    ] = None,
    basis: Annotated[
        str | None,
        _option(_HOW, "NAME", "How the template bends: trigonometric, spline or wavelet."),
    ] = None,
    stiffness: Annotated[
        float | None, _option(_HOW, "0..1", "0 bends freely and 1 is rigid. Default: 0.5.")
    ] = None,
    parts: Annotated[
        bool,
        _option(
            _HOW, None, "Find half-hidden and folded objects too; slower.", "--parts/--no-parts"
        ),
    ] = False,
    effort: Annotated[
        float | None, _option(_HOW, "X", "Fit this many times as many places. Default: 1.")
    ] = None,
    tolerance: Annotated[
        float | None,
        _option(_HOW, "PIXELS", "Inspect: fail parts that depart this far from the template."),
    ] = None,
    jobs: Annotated[int | None, _option(_HOW, "N", "Processes. Default: one a core.")] = None,
    json: Annotated[
        str | None,
        _option(_OUTPUTS, "FILE", "Matches with their outlines; - prints them.", "--json"),
    ] = None,
    output: Annotated[
        Path | None, _option(_OUTPUTS, "DIR", "Pictures with the matches drawn.", "--output", "-o")
    ] = None,
    masks: Annotated[
        Path | None, _option(_OUTPUTS, "DIR", "Masks, in which a pixel holds its match's number.")
    ] = None,
    overwrite: Annotated[
        bool, _option(_OUTPUTS, None, "Replace outputs that exist.", "--overwrite")
    ] = False,
) -> None:
    """Find a sketch or an example object in pictures."""
    options: dict[str, Any] = {
        "angles": None if angles is None else parse_range(angles, "--angles"),
        "scales": None if scales is None else parse_range(scales, "--scales"),
        "region": None if region is None else parse_box(region, "--region"),
        "near": None if near is None else parse_box(near, "--near"),
        "mirror": mirror,
        "min_score": min_score,
        "max_matches": max_matches,
        "overlap": overlap,
        "basis": basis,
        "stiffness": stiffness,
        "parts": parts,
        "effort": effort,
        "tolerance": tolerance,
    }
    box = None if crop is None else parse_box(crop, "--crop")

    from tracker.localisation.search import is_compiled
    from tracker.workflows.find.locate import as_json, locate_files
    from tracker.workflows.find.templates import open_template

    announce_compilation(foreseen=not is_compiled())
    with progress("Searching", unit="pictures") as advance:
        found = locate_files(
            open_template(template, crop=box, mask=mask, like=like or ()),
            images,
            json_file=None if json == "-" else json,
            output=output,
            masks=masks,
            overwrite=overwrite,
            protect=[template, mask, *(like or ())],
            jobs=jobs,
            progress=advance,
            **{name: value for name, value in options.items() if value is not None},
        )
    print(as_json(found) if json == "-" else _table(found), end="")
    failed = [one for one in found if one.error]
    for one in failed:
        say(f"error: {one.error}")
    matches = count(sum(len(one.matches) for one in found), "match", "matches")
    say(
        f"{matches} in {count(len(found) - len(failed), 'picture')}"
        + f"; {len(failed)} failed" * bool(failed)
    )
    if tolerance is not None:
        verdicts = [match.passed for one in found for match in one.matches]
        empty = sum(not (one.matches or one.error) for one in found)
        say(
            f"{verdicts.count(True)} passed and {verdicts.count(False)} failed at {tolerance:g} px"
            + f"; no part was found in {count(empty, 'picture')}" * bool(empty)
        )
    if failed or any(one.passed is False for one in found):
        raise typer.Exit(1 if failed else _REJECTED)


def _remarks(match: "Match") -> list[str]:
    remarks = ["mirrored"] * match.mirrored + [
        f"{defect.kind} {defect.depth:.1f} px at {defect.centre[0]:.0f},{defect.centre[1]:.0f}"
        for defect in match.defects[:_LISTED]
    ]
    if len(match.defects) > _LISTED:
        remarks.append(f"{len(match.defects) - _LISTED} more")
    return ["; ".join(remarks)] if remarks else []


def _table(found: "list[Located]") -> str:
    rows = [["image", "match", "score", "x", "y", "w", "h", "angle", "scale"]]
    rows[0] += ["deviation", "result"] * any(one.passed is not None for one in found)
    for one in found:
        name = one.image.encode(errors="replace").decode()
        if not one.matches:
            rows.append([name, "error" if one.error else "none"] + ["FAIL"] * (one.passed is False))
        for number, match in enumerate(one.matches, 1):
            box = [f"{value:z.0f}" for value in match.box]
            row = [name, str(number), f"{match.score:.2f}", *box]
            row += [f"{match.angle:z.1f}", f"{match.scale:.3f}"]
            if match.deviation is not None:
                row += [f"{match.deviation:.2f}", "pass" if match.passed else "FAIL"]
            rows.append(row + _remarks(match))
    widths = [max(len(row[i]) for row in rows if len(row) > i) for i in range(len(rows[0]))] + [0]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "".join("  ".join(line) + "\n" for line in lines)
