"""Tables of true positions, as people save them."""

import numpy as np
import pytest

from mutoscope import MutoscopeError
from mutoscope.video.config import Crop, Size, View
from mutoscope.video.positions import in_view, read_tracks
from mutoscope.video.writing import write_video
from tests import scene

CLEAN = "video,frame,x,y\nÉté 1.mp4,0,10.5,20\nÉté 1.mp4,1,,\nÉté 1.mp4,2,12,21\n"


def read(folder, content, names=("videos/Été 1.mp4",)):
    (folder / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_tracks(folder / "table.csv", [folder / name for name in names])


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("10.5", "10,5") + ";;;\n\n",
        CLEAN.replace(",", "\t"),
        "Where the player was\n\n" + CLEAN.replace("video,frame,x,y", " Video , FRAME ,X,Y"),
        CLEAN.replace(",,", ",NA,#N/A").replace(",2,", ",2.0,"),
        CLEAN.replace("Été 1.mp4", "videos\\E\u0301te\u0301\xa01"),
        'y,note,x,frame,video\n21,,12,2,Été 1.mp4\n20,"a, b",10.5,0,Été 1.mp4\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert read(tmp_path, saved) == {tmp_path / "videos" / "Été 1.mp4": {0: (10.5, 20), 2: (12, 21)}}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.replace("frame", "time"), "needs a header with the columns video, frame, x, y"),
        (CLEAN.replace("x,y", "x,y,X"), "more than one column named x"),
        (CLEAN.replace("12", "left"), "line 4: 'left' is not a number"),
        (CLEAN.replace("10.5", "10,5"), "line 2: there are more cells"),
        (CLEAN.replace("12", '"1,200"'), "thousands or a fraction"),
        (CLEAN.replace(",2,", ",0,"), "frame 0 of Été 1.mp4 already has another position"),
        (CLEAN.replace(",2,", ",0.1,"), "whole number"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_table_that_is_ambiguous_names_the_cause(tmp_path, saved, cause):
    with pytest.raises(MutoscopeError, match=cause):
        read(tmp_path, saved)


def test_a_name_must_mean_one_video(tmp_path):
    with pytest.raises(MutoscopeError, match="add its folder"):
        read(tmp_path, CLEAN, ["a/Été 1.mp4", "b/Été 1.mp4"])
    (tmp_path / "Été 1.mp4").touch()  # the table is about its neighbour, not about a namesake elsewhere
    assert read(tmp_path, CLEAN) == {}
    assert list(read(tmp_path, CLEAN.replace("Été 1.mp4", "7"), ["test/00007"])) == [tmp_path / "test/00007"]


def test_positions_follow_the_runs_rate_crop_and_size(tmp_path):
    write_video(video := tmp_path / "video.mp4", scene.film(8, 0)[0], 20)
    track, view = (
        {time: (20 + 4 * time, 30) for time in range(8)},
        View(Size(16, 16), 10, Crop(8, 16, 32, 32)),
    )
    np.testing.assert_array_equal(
        in_view(track, video, [0, 2, 4, 6], view, tmp_path), [[6, 7], [10, 7], [14, 7], [np.nan] * 2]
    )
    with pytest.raises(MutoscopeError, match="numbered 0 to 7"):
        in_view(track | {8: (1, 1)}, video, [0, 2, 4, 6], view, tmp_path)
    for wrong in (0.3, 0.5), (640, 300):
        with pytest.raises(MutoscopeError, match="not pixels of its 64x48 picture"):
            in_view(dict.fromkeys(range(8), wrong), video, [0, 2, 4, 6], view, tmp_path)
