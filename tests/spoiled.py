"""A result with a known fault in it, for the editor to mend."""

from scripts.make_clips import save_video
from tests.footage import SIZE, TWO, ellipse, frame_of, tracked
from tracker.results import Header, Keyframe, ResultWriter, Source, Subject
from tracker.results.source import fingerprint
from tracker.shapes import trace


def spoiled_result(folder, astray, keyframes=(0,)):
    """True outlines of two objects, except that the first is elsewhere in the frames `astray`."""
    clip = save_video(TWO, folder / "clip.mp4")
    marks = [(frame, 1) for frame in keyframes] + [(0, 2)]
    header = Header(
        Source(str(clip), SIZE, 25, fingerprint(clip)),
        objects=(Subject(1), Subject(2)),
        keyframes=tuple(Keyframe(*mark, trace(TWO.mask(*mark)), exact=True) for mark in marks),
    )
    with ResultWriter(folder / "r.jsonl", header) as writer:
        for index in range(len(TWO)):
            one, two = (tracked(trace(TWO.mask(index, id)), id) for id in (1, 2))
            one = tracked(ellipse(30, 130, 15, 15), 1, 0.2) if index in astray else one
            writer.write(frame_of(index, one, two, rate=25))
        writer.finish()
    return folder / "r.jsonl"
