"""Decoding video files: formats, geometry, color, timestamps and damage."""

import os
import struct
import threading
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

import skinmask as sm
from skinmask.io import video_decoder
from skinmask.io.video_reader import decode_video, read_video_info
from tests.helpers import (
    RULE_FLAGS,
    RULE_OPTIONS,
    SHARED,
    SKIN,
    list_format_samples,
    load_image,
    make_noise_image,
    make_two_color_image,
    requires_shared,
    run_cli,
)
from tests.video_helpers import make_noisy_frames, read_video_frames, write_video

FRAME_COUNT, GOP_SIZE, FRAME_RATE = 30, 10, 30
TS_PACKET_SIZE = 188
NOISE = make_noise_image(48, 64 + FRAME_COUNT)
PANNING_IMAGES = [NOISE[:, index : index + 64] for index in range(FRAME_COUNT)]
ENCODER_OPTIONS = {
    "libx264": {"x264-params": "b-adapt=0:scenecut=0"},
    "libx265": {"x265-params": "log-level=none:scenecut=0"},
    "mpeg4": {"bf": "2"},
    "mpeg2video": {"bf": "2"},
    "libvpx": {"auto-alt-ref": "0"},
}

parametrize_threads = pytest.mark.parametrize("thread_count", [1, 4])


def encode_video(
    path, codec="libx264", images=PANNING_IMAGES, *, rate=FRAME_RATE, options=None,
    pipe_format=None, has_audio=False, rotation=0, tags=(), **context_attributes,
):  # fmt: skip
    """Write a video with B-frames if `codec` has them; with `pipe_format`, without seeking."""
    with Path(path).open("wb") as file:
        target = SimpleNamespace(write=file.write) if pipe_format else file
        with av.open(target, "w", pipe_format) as container:
            container.metadata.update(tags)
            options = {"g": str(GOP_SIZE)} | (options or ENCODER_OPTIONS.get(codec, {}))
            stream = container.add_stream(codec, rate, options)
            context = stream.codec_context
            context.height, context.width = images[0].shape[:2]
            context.pix_fmt = {"mjpeg": "yuvj420p", "png": "rgb24"}.get(codec, "yuv420p")
            for name, value in context_attributes.items():
                setattr(context, name, value)
            if rotation:
                stream.set_display_rotation(rotation)
            audio_stream = has_audio and container.add_stream("aac", 48_000, layout="mono")
            for index, image in enumerate(images):
                layout = "rgba" if image.shape[2] == 4 else "rgb24"
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image.copy(), layout)))
                if has_audio:
                    samples = np.random.default_rng(index).random((1, 1600), np.float32)
                    audio = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
                    audio.sample_rate, audio.pts = 48_000, 1600 * index
                    container.mux(audio_stream.encode(audio))
            for flushed_stream in container.streams:
                container.mux(flushed_stream.encode())
    return Path(path)


def list_packets(path, media_type="video"):
    with av.open(path) as container:
        return [packet for packet in container.demux(**{media_type: 0}) if packet.size]


def replace_bytes(path, start, stop, replacement=b""):
    content = path.read_bytes()
    path.write_bytes(content[:start] + replacement + content[stop:])


def overwrite_bytes(path, offset, size=12):
    replace_bytes(path, offset, offset + size, b"\xff" * size)


def concatenate_files(path, *parts):
    Path(path).write_bytes(b"".join(part.read_bytes() for part in parts))
    return Path(path)


def decode_by_time(path):
    return {timing.time: pixels for timing, pixels in decode_video(path)}


def decode_damaged_video(path):
    """Return the pixels by time, and assert that `ReadError` follows the last frame."""
    frames = {}
    with pytest.raises(sm.ReadError, match="damaged or truncated"):
        for timing, pixels in decode_video(path):
            frames[timing.time] = pixels
    return frames


def assert_last_gop_is_intact(actual, expected):
    assert set(actual) <= set(expected)
    for time in list(expected)[-GOP_SIZE + 2 :]:
        assert np.array_equal(actual[time], expected[time])


@requires_shared
@pytest.mark.parametrize("row", list_format_samples(is_video=True))
def test_sample_video_has_expected_frames(row):
    path = SHARED / "formats" / row["path"]
    frames = list(decode_by_time(path).values())
    assert len(frames) == int(row["frames"])
    assert frames[0].shape == (int(row["height"]), int(row["width"]), 3)
    if row["path"].startswith("same-picture"):
        reference = load_image(path.with_name("reference.png")).astype(int)
        assert np.abs(frames[0] - reference).mean() < 3


@requires_shared
def test_display_matrix_with_mirroring_is_applied():
    path = SHARED / "formats/video/sample_rotate_and_reflect.mp4"
    stored = read_video_frames(path, "rgb24")[0][1].astype(int)
    assert np.abs(next(decode_video(path))[1] - stored.swapaxes(0, 1)).mean() < 4


@pytest.mark.parametrize(
    ("shape", "matrix", "is_full_range"),
    [((720, 1280), "ITU709", False), ((48, 64), "ITU601", False), ((48, 64), "ITU601", True)],
)
def test_untagged_color_matrix_follows_resolution(shape, matrix, is_full_range):
    color = (230, 40, 60)
    images = [np.full((*shape, 3), color, np.uint8)]
    write_video("a.mp4", images, matrix=matrix, is_full_range=is_full_range)
    ((_, pixels),) = decode_video("a.mp4")
    np.testing.assert_allclose(pixels[9, 9], color, atol=3)


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mp4"])
def test_tags_that_are_not_utf8_are_tolerated(name):
    content = write_video(Path(name), [make_two_color_image(24, 36)] * 3).read_bytes()
    assert b"Lavf" in content
    Path(name).write_bytes(content.replace(b"Lavf", "Café".encode("latin-1")))
    assert len(decode_by_time(name)) == 3


@pytest.mark.parametrize("color_primaries", [1, 9], ids=["bt709", "bt2020"])
@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [
        ("a.mov", "png", "rgba"),
        ("a.mkv", "ffv1", "yuva420p"),
        ("a.webm", "libvpx", "yuva420p"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
    ],
)
def test_transparent_pixels_are_not_skin(name, codec, pixel_format, color_primaries):
    image = np.full((32, 64, 4), (*SKIN, 255), np.uint8)
    image[:, 16:, 3] = 0
    encode_video(name, codec, [image] * 2, pix_fmt=pixel_format, color_primaries=color_primaries)
    masks = [frame.mask for frame in sm.segment_video(name, **RULE_OPTIONS)]
    assert np.array_equal(masks, [image[..., 3] > 0] * 2)


def test_webm_with_alpha_keeps_rotation_aspect_and_color():
    images = [np.full((32, 64, 4), (*SKIN, 255), np.uint8)]
    options = {"rotation": 90, "color_primaries": 9, "sample_aspect_ratio": Fraction(2)}
    ((_, expected),) = decode_video(encode_video("a.webm", "libvpx-vp9", images, **options))
    encode_video("b.webm", "libvpx-vp9", images, pix_fmt="yuva420p", **options)
    ((timing, actual),) = decode_video("b.webm")
    assert actual.shape == (64, 32, 4) and timing.pixel_aspect == Fraction(1, 2)
    np.testing.assert_allclose(actual[..., :3], expected, atol=3)


def test_bitstream_crop_is_exact():
    images = [make_two_color_image(48, 64)]
    ((_, uncropped),) = decode_video(encode_video("a.mp4", images=images, options={"qp": "0"}))
    encode_video("b.mp4", images=images, options={"qp": "0", "x264-params": "crop-rect=6,2,16,4"})
    ((_, cropped),) = decode_video("b.mp4")
    assert np.array_equal(cropped, uncropped[2:-4, 6:-16])


def insert_clap_box(path, width, height, center_x, center_y):
    """Append a clean aperture to the sample description; the center is relative to the frame."""
    fractions = (width, 1, height, 1, center_x, 1, center_y, 1)
    content = bytearray(path.read_bytes())
    offset = content.rindex(b"stts") - 4
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        size_offset = content.rindex(parent, 0, offset) - 4
        (size,) = struct.unpack_from(">I", content, size_offset)
        struct.pack_into(">I", content, size_offset, size + 40)
    content[offset:offset] = struct.pack(">I4s8i", 40, b"clap", *fractions)
    path.write_bytes(content)


@pytest.mark.parametrize("rotation", [0, 90, 180])
@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_container_crop_precedes_rotation(name, rotation):
    options = {"options": {"qp": "0"}, "pix_fmt": "rgb24", "rotation": rotation}
    encode_video("source.mov", "libx264rgb", PANNING_IMAGES[:1], **options)
    insert_clap_box(Path("source.mov"), width=50, height=40, center_x=-4, center_y=1)
    with av.open("source.mov") as source, av.open(name, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packet = next(source.demux())
        packet.stream = stream
        target.mux(packet)
    ((_, pixels),) = decode_video(name)
    assert np.array_equal(pixels, np.rot90(PANNING_IMAGES[0][5:45, 3:53], rotation // 90))


@pytest.mark.parametrize("rate", [Fraction(30_000, 1001), Fraction(60)], ids=str)
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.h264", "libx264"),
        ("a.hevc", "libx265"),
        ("a.m2v", "mpeg2video"),
        ("a.avi", "libx264"),
        ("a.avi", "mpeg4"),
    ],
)
def test_stream_without_timestamps_has_its_declared_rate(name, codec, rate):
    times = list(decode_by_time(encode_video(name, codec, rate=rate)))
    assert np.diff(times).tolist() == [1 / rate] * (FRAME_COUNT - 1)
    assert times[0] == 0 or name == "a.m2v"  # MPEG-2 includes its reordering delay.
    assert read_video_info(name).frame_rate == rate


@pytest.mark.parametrize("suffix", [".h264", ".ts"])
def test_concatenated_streams_keep_their_size_aspect_and_rate(suffix):
    first = encode_video(f"1{suffix}", images=PANNING_IMAGES[:13])
    images = [NOISE[:32, :16]] * 5
    second = encode_video(f"2{suffix}", images=images, rate=60, sample_aspect_ratio=Fraction(2))
    path = concatenate_files(f"a{suffix}", first, second)
    timings, frames = zip(*decode_video(path), strict=True)
    assert [pixels.shape[:2] for pixels in frames] == [(48, 64)] * 13 + [(32, 16)] * 5
    assert [timing.pixel_aspect for timing in timings] == [1] * 13 + [2] * 5
    periods = np.diff([timing.time for timing in timings]).tolist()
    assert periods == [Fraction(1, 30)] * 13 + [Fraction(1, 60)] * 4


@pytest.mark.parametrize("has_audio", [False, True])
@pytest.mark.parametrize("pipe_format", ["avi", "matroska", "flv", "mpegts", "nut", "ismv"])
def test_file_written_to_pipe_is_complete(pipe_format, has_audio):
    path = encode_video("piped", pipe_format=pipe_format, has_audio=has_audio)
    assert len(decode_by_time(path)) == FRAME_COUNT
    assert (read_video_info(path).frame_count or FRAME_COUNT) < 2 * FRAME_COUNT


@pytest.mark.parametrize("pipe_format", ["matroska", "flv"])
def test_estimated_duration_of_piped_file_is_ignored(pipe_format):
    path = encode_video("piped", pipe_format=pipe_format, tags={"DURATION": "00:01:00"})
    if pipe_format == "flv":
        offset = path.read_bytes().index(b"\x08duration\0") + 10
        replace_bytes(path, offset, offset + 8, struct.pack(">d", 60))
    with av.open(path) as container:
        assert container.duration == 60 * av.time_base
    assert len(decode_by_time(path)) == FRAME_COUNT


@parametrize_threads
@pytest.mark.parametrize("packet_index", [0, 3, GOP_SIZE])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mp4", "libx265"),
        ("a.mov", "png"),
        ("a.mkv", "libx264"),
        ("a.webm", "libvpx"),
        ("a.avi", "mjpeg"),
    ],
)
def test_decoding_continues_after_damaged_packet(name, codec, packet_index, thread_count):
    sm.set_threads(thread_count)
    expected = decode_by_time(path := encode_video(name, codec))
    packet = list_packets(path)[packet_index]
    overwrite_bytes(path, path.read_bytes().index(bytes(packet), packet.pos), packet.size)
    assert_last_gop_is_intact(decode_damaged_video(path), expected)


@parametrize_threads
@pytest.mark.parametrize("packet_index", [-3, -2, -1])
def test_damage_near_end_loses_only_its_frame(packet_index, thread_count):
    sm.set_threads(thread_count)
    times = list(decode_by_time(path := encode_video("a.mov", "png")))
    overwrite_bytes(path, list_packets(path)[packet_index].pos)
    del times[packet_index]
    assert list(decode_damaged_video(path)) == times


@parametrize_threads
@pytest.mark.parametrize(
    ("name", "codec", "packet_index"),
    [("a.h264", "libx264", 4), ("a.m2v", "mpeg2video", 0), ("a.mjpeg", "mjpeg", 3)],
)
def test_concealed_error_is_reported(astronaut, name, codec, packet_index, thread_count):
    sm.set_threads(thread_count)
    images = make_noisy_frames(astronaut[:128, :128], FRAME_COUNT, deviation=20)
    expected = decode_by_time(path := encode_video(name, codec, images))
    packet = list_packets(path)[packet_index]
    replace_bytes(path, packet.pos + packet.size // 2, packet.pos + packet.size - 2)
    actual = decode_damaged_video(path)
    assert len(actual) == FRAME_COUNT
    assert_last_gop_is_intact(actual, expected)


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
def test_decoding_continues_after_lost_transport_packet(codec):
    expected = decode_by_time(path := encode_video("a.ts", codec))
    offset = list_packets(path)[0].pos + 8 * TS_PACKET_SIZE
    replace_bytes(path, offset, offset + TS_PACKET_SIZE)
    assert_last_gop_is_intact(decode_damaged_video(path), expected)


@pytest.mark.parametrize(
    ("name", "codec", "packet_index"),
    [("a.mkv", "libx264", 0), ("a.mkv", "ffv1", 3), ("a.avi", "mjpeg", 3), ("a.avi", "mpeg4", 3)],
)
def test_packets_that_demuxer_skips_are_reported(name, codec, packet_index):
    expected = decode_by_time(path := encode_video(name, codec))
    offset = list_packets(path)[packet_index].pos
    replace_bytes(path, offset - 8, offset, bytes(8))
    assert_last_gop_is_intact(decode_damaged_video(path), expected)


def test_raw_stream_keeps_its_times_after_damaged_packet():
    expected = decode_by_time(path := encode_video("a.h264"))
    overwrite_bytes(path, list_packets(path)[3].pos + 5, size=4)
    assert_last_gop_is_intact(decode_damaged_video(path), expected)


def test_damaged_timestamp_does_not_shift_later_frames():
    expected = decode_by_time(path := encode_video("a.ts"))
    pts_offset = path.read_bytes().index(b"\0\0\1\xe0", list_packets(path)[5].pos) + 9
    replace_bytes(path, pts_offset + 2, pts_offset + 3, b"\x21")
    assert list(decode_by_time(path)) == list(expected)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_damaged_audio_is_ignored(name):
    expected = decode_by_time(path := encode_video(name, has_audio=True))
    offset = [packet.pos for packet in list_packets(path, "audio") if packet.pos][1]
    if name == "a.ts":
        replace_bytes(path, offset + TS_PACKET_SIZE, offset + 2 * TS_PACKET_SIZE)
    else:
        overwrite_bytes(path, offset)
    assert list(decode_by_time(path)) == list(expected)


@pytest.mark.parametrize("packet_index", [4, GOP_SIZE - 1])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_recording_that_starts_in_open_gop_is_not_damaged(codec, packet_index):
    options = {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"} if codec == "libx264" else None
    expected = decode_by_time(path := encode_video("a.ts", codec, options=options))
    packets = list_packets(path)
    replace_bytes(path, packets[0].pos, packets[packet_index].pos)
    assert_last_gop_is_intact(decode_by_time(path), expected)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_truncated_video_yields_its_frames_before_error(astronaut, name, options):
    path = write_video(Path(name), make_noisy_frames(astronaut[:128, :128], 30), **options)
    os.truncate(path, path.stat().st_size // 2)
    frame_count = len(decode_damaged_video(path))
    assert 10 < frame_count < 20
    result = run_cli("segment", name, "-o", "out.mkv", *RULE_FLAGS, exit_code=1)
    assert "damaged or truncated" in result.stderr
    assert len(read_video_frames("out.mkv")) == frame_count


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_damaged_named_pipe_is_read_once():
    expected = decode_by_time(path := encode_video("a.h264"))
    overwrite_bytes(path, list_packets(path)[3].pos + 5, size=4)
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[path.read_bytes()], daemon=True).start()
    assert_last_gop_is_intact(decode_damaged_video("pipe"), expected)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.hevc", "libx265"), ("a.avi", "mpeg4"), ("a.mpg", "mpeg2video")],
)
def test_intact_video_is_decoded_once(name, codec, monkeypatch):
    sm.set_threads(4)
    monkeypatch.delattr(video_decoder, "open_demuxer")
    assert len(decode_by_time(encode_video(name, codec))) == FRAME_COUNT
