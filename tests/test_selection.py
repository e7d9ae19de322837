"""Which videos the user's paths, lists and flags stand for."""

import pytest
from PIL import Image

from mutoscope import FootageConfig, MutoscopeError
from mutoscope.video.config import WHOLE
from mutoscope.video.selection import find_videos, select_videos
from tests.media import greys

UCF = ["Punch/v_Punch_g01.avi", "Punch/v_Punch_g08.avi", "Yo Yo/v é 1.avi", "Yo Yo/v é 8.avi"]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def listing(folder, name, text):
    (file := folder / "splits" / name).parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode())
    return file


def summary(videos):
    return [(video.path.name, video.split, video.label) for video in videos]


def test_only_footage_is_found(tmp_path):
    touch(tmp_path, "a10.MOV", "a2.mp4", "frames/1.png", "frames/2.png", "train/b.webm")
    touch(tmp_path, "._a2.mp4", ".DS_Store", "notes.txt", "thumbnail1.jpg", "@eaDir/a2.mp4")
    touch(tmp_path, "run/run.json", "run/previews/step-1.mp4")
    first, *rest = map(Image.fromarray, greys(3))
    first.save(tmp_path / "cover.webp")
    for name in "gifs/1.webp", "gifs/2.webp", "moving.PNG":
        touch(tmp_path, name)
        first.save(tmp_path / name, save_all=True, append_images=rest, lossless=True)
    (tmp_path / "train" / "loop").symlink_to(tmp_path)
    videos = find_videos([tmp_path, tmp_path / "a2.mp4"])
    wanted = ["a2.mp4", "a10.MOV", "frames", "gifs/1.webp", "gifs/2.webp", "moving.PNG", "train/b.webm"]
    assert [video.path.relative_to(tmp_path).as_posix() for video in videos] == wanted
    assert [video.split for video in videos] == [None] * 6 + ["train"]


@pytest.mark.parametrize(
    "text",
    [
        f"{UCF[1]} 1\r\n{UCF[3]} 2\r\n",
        f"\ufeff# mine\n\n{UCF[1]}\n  {UCF[3]}  ",
        f'"{UCF[1]}",1\n"{UCF[3]}",2\n,\n'.replace("/", "\\"),
    ],
)
def test_ucf101s_splits_choose_from_its_folder(tmp_path, text):
    touch(tmp_path / "UCF", *UCF)
    train, test = listing(tmp_path, "train.txt", text), listing(tmp_path, "test.txt", f"{UCF[0]}\r\n")
    assert summary(select_videos([tmp_path / "UCF", train], FootageConfig(val=test))) == [
        ("v_Punch_g08.avi", None, "Punch"),
        ("v é 8.avi", None, "Yo Yo"),
        ("v_Punch_g01.avi", "val", "Punch"),
    ]


def test_a_list_may_give_times_and_number_its_classes(tmp_path):
    touch(tmp_path, "splits/a.mp4", "splits/take 2/1.png")
    file = listing(tmp_path, "list.txt", "a.mp4 1 0:10-1:00\na.mp4 2 90-\ntake 2\n")
    assert [(video.path.name, video.label, video.times) for video in find_videos([file])] == [
        ("a.mp4", "1", (10, 60)),
        ("a.mp4", "2", (90, WHOLE.stop)),
        ("take 2", None, WHOLE),
    ]


def test_a_list_without_its_videos_says_where_it_looked(tmp_path):
    with pytest.raises(MutoscopeError, match=r"lists Punch/v_Punch_g01.avi, which is not in .*splits"):
        find_videos([listing(tmp_path, "train.txt", "\n".join(UCF))])


def test_an_empty_list_does_not_stand_for_the_whole_folder(tmp_path):
    touch(tmp_path, *UCF)
    with pytest.raises(MutoscopeError, match="is empty"):
        find_videos([tmp_path, listing(tmp_path, "train.txt", "\n")])


@pytest.mark.parametrize("text", [b"Filmed on Monday.\nSee a.mp4\n", b"Caf\xe9"])
def test_notes_that_a_shell_passes_along_choose_nothing(tmp_path, text):
    touch(tmp_path, "jump/a.mp4")
    (tmp_path / "notes.txt").write_bytes(text)
    assert summary(find_videos(sorted(tmp_path.iterdir()))) == [("a.mp4", None, "jump")]


@pytest.mark.parametrize(("val", "expected"), [("none", [None, None]), ("b.mp4", [None, "val"])])
def test_the_users_validation_replaces_the_folders(tmp_path, monkeypatch, val, expected):
    touch(tmp_path, "a.mp4", "b.mp4", "val/c.mp4")
    monkeypatch.chdir(tmp_path)
    assert [video.split for video in select_videos([tmp_path], FootageConfig(val=val))] == expected


def test_validation_may_not_overlap_training(tmp_path):
    touch(tmp_path, "splits/a.mp4")
    config = FootageConfig(val=listing(tmp_path, "val.txt", "a.mp4 10-20"))
    with pytest.raises(MutoscopeError, match=r"\(10-20 s\) overlap"):
        select_videos([tmp_path / "splits/a.mp4"], config)
