import io

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from tests.media.test_stills import chosen, greys, refusal
from tracker.errors import TrackerError
from tracker.media.video import open_video
from tracker.parsing import Scale


def save(path, frames, colours="MONOCHROME2", syntax=None, **fields):
    data = Dataset()
    data.SOPClassUID = uid.UltrasoundMultiFrameImageStorage
    data.set_pixel_data(frames, colours, 8 * frames.itemsize)
    data.update(fields)
    if syntax:
        jpegs = [io.BytesIO() for _ in frames]
        for frame, jpeg in zip(frames, jpegs, strict=True):
            Image.fromarray(frame).save(jpeg, "JPEG")
        data.file_meta.TransferSyntaxUID = syntax
        data.PixelData = encapsulate([jpeg.getvalue() for jpeg in jpegs])
    data.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize("syntax", [None, uid.JPEGBaseline8Bit])
def test_a_cine_has_every_frame_with_its_time_and_scale(tmp_path, syntax):
    fields = {"FrameTime": 33.333, "PixelSpacing": [0.2, 0.2]}
    path = save(tmp_path / "IM0001", greys(range(30)), syntax=syntax, **fields)
    video = open_video(path)
    assert chosen(path) == list(range(30))
    assert np.diff([frame.time for frame in video.frames()]) == pytest.approx(0.033333)
    assert (video.scale, video.real_time) == (Scale(0.2, "mm"), True)


def test_ultrasound_regions_uneven_times_and_inverted_deep_values(tmp_path):
    region = Dataset()
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
    region.PhysicalDeltaX = region.PhysicalDeltaY = 0.05
    fields = {"FrameTimeVector": [0, 20, 50], "SequenceOfUltrasoundRegions": [region]}
    path = save(tmp_path / "a.dcm", 4095 - greys([1, 2, 3]) * np.uint16(8), "MONOCHROME1", **fields)
    video = open_video(path)
    assert (chosen(path), video.scale) == ([1, 2, 3], Scale(0.5, "mm"))
    assert [frame.time for frame in video.frames()] == pytest.approx([0, 0.02, 0.07])


def test_a_folder_is_ordered_by_its_headers_not_its_names(tmp_path):
    for number in range(6):
        fields = {"InstanceNumber": number + 1, "SliceLocation": 5 + number % 2}
        save(tmp_path / f"IM{9 - number}", greys([number])[0], **fields)
    assert refusal(tmp_path)[0] == "slice" and chosen(tmp_path, slice=2) == [1, 3, 5]


def test_what_cannot_be_decoded_gets_one_line(tmp_path):
    path = save(tmp_path / "a.dcm", greys([1, 2]), syntax=uid.MPEG4HP41)
    with pytest.raises(TrackerError, match="export it as a video"):
        open_video(path)
    path.write_bytes(save(path, greys([1, 2])).read_bytes()[:2000])
    with pytest.raises(TrackerError, match=r"cannot read .*a\.dcm as DICOM"):
        open_video(path)
