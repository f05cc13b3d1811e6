"""The overwrite policy, for every command and image format."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import (
    RULE_FLAGS,
    edit_png,
    list_files,
    load_image,
    make_column_mask,
    make_noise_image,
    make_two_color_image,
    read_files,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
)

COMMANDS = {
    "mask": ("segment", *RULE_FLAGS),
    "clusters": ("cluster",),
    "compare": ("compare",),
}
FLIPPED_IMAGE = make_two_color_image()[:, ::-1]
parametrize_commands = pytest.mark.parametrize(("kind", "command"), COMMANDS.items(), ids=COMMANDS)
parametrize_formats = pytest.mark.parametrize(
    "target", ["out.png", "out.tif", "out.TIFF", "out.webp", "out.bmp", "out.jpg", "out.jpeg"]
)


@pytest.fixture(autouse=True)
def _save_inputs(_use_empty_working_directory):
    save_two_color_images("a.png")
    save_image("b.png", FLIPPED_IMAGE)


def assert_protected(path, *arguments, reason="is not an unmodified skinmask output"):
    """Assert that the command replaces `path` only with --overwrite."""
    original = Path(path).read_bytes()
    assert f"kept {path}, which {reason}" in run_cli(*arguments, exit_code=1).stderr
    assert Path(path).read_bytes() == original
    run_cli(*arguments, "--overwrite")
    assert Path(path).read_bytes() != original


@parametrize_commands
def test_wildcard_after_output_flag_does_not_replace_image(kind, command):
    assert_protected("a.png", *command, "-o", "a.png", "b.png")


@parametrize_commands
def test_foreign_file_with_default_name_is_protected(kind, command):
    save_two_color_images(f"a.{kind}.png")
    assert_protected(f"a.{kind}.png", *command, "a.png")


@parametrize_commands
def test_default_name_is_replaced_only_for_same_source(kind, command):
    path = Path(f"a.{kind}.png")
    run_cli(*command, "a.png")
    original = path.read_bytes()
    save_image("a.png", FLIPPED_IMAGE)
    run_cli(*command, "a.png")
    assert path.read_bytes() != original
    save_image("other/a.png", make_noise_image(24, 35))
    assert_protected(path, *command, "other/a.png", reason="was made from another input")


@parametrize_commands
@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
def test_output_that_is_the_input_is_a_usage_error(kind, command, flags):
    original = Path("a.png").read_bytes()
    Path("soft.png").symlink_to("a.png")
    Path("hard.png").hardlink_to("a.png")
    for target in ("a.png", "./a.png", "soft.png", "hard.png", Path("a.png").absolute().as_uri()):
        stderr = run_cli(*command, "a.png", "-o", target, *flags, exit_code=2).stderr
        assert "would be lost" in stderr
    assert Path("a.png").read_bytes() == original


@parametrize_formats
def test_foreign_file_is_protected_in_every_format(target):
    save_two_color_images(target)
    assert_protected(target, "cluster", "a.png", "-o", target)


@parametrize_formats
def test_named_output_is_replaced_by_any_input_and_command(target):
    run_segment("a.png", "-o", target, "--save", "overlay")
    run_cli("cluster", "b.png", "-o", target)
    assert np.abs(load_image(target) - FLIPPED_IMAGE.astype(int)).mean() < 2


@parametrize_formats
def test_repeated_command_does_not_rewrite_output(target):
    run_cli("cluster", "a.png", "-o", target)
    inode = Path(target).stat().st_ino
    assert run_cli("cluster", "a.png", "-o", target).stdout == f"{target}\n"
    assert Path(target).stat().st_ino == inode


@parametrize_formats
def test_empty_file_counts_as_absent(target):
    Path(target).touch()
    run_cli("cluster", "a.png", "-o", target)
    assert load_image(target).shape == (24, 35, 3)


@parametrize_formats
def test_edit_that_preserves_metadata_is_protected(target):
    run_cli("cluster", "a.png", "-o", target)
    if target == "out.png":
        edit_png(target, FLIPPED_IMAGE)
    elif target == "out.bmp":
        content = bytearray(Path(target).read_bytes())
        content[100] ^= 255
        Path(target).write_bytes(content)
    else:
        with Image.open(target) as image:
            options = {key: image.info[key] for key in ("comment", "xmp") if key in image.info}
            if image.format == "TIFF":
                options["description"] = image.tag_v2[270]
        save_image(target, FLIPPED_IMAGE, **options)
    assert b"skinmask" in Path(target).read_bytes()
    assert_protected(target, "cluster", "a.png", "-o", target, "--n-clusters", "3")


def test_truncated_png_is_written_again():
    run_segment("a.png")
    expected = Path("a.mask.png").read_bytes()
    Path("a.mask.png").write_bytes(expected[:-30])
    run_segment("a.png")
    assert Path("a.mask.png").read_bytes() == expected


def test_truncated_jpeg_is_not_up_to_date():
    run_cli("cluster", "a.png", "-o", "out.jpg")
    Path("out.jpg").write_bytes(Path("out.jpg").read_bytes()[:-30])
    assert_protected("out.jpg", "cluster", "a.png", "-o", "out.jpg")


def test_overwrite_restores_edited_output_with_current_provenance():
    run_segment("a.png")
    edit_png("a.mask.png", make_column_mask(3))
    run_segment("a.png")
    assert np.array_equal(load_image("a.mask.png"), make_column_mask(3))
    run_segment("a.png", "--overwrite")
    assert np.array_equal(load_image("a.mask.png"), make_column_mask())


def test_default_name_is_replaced_for_same_bytes_at_another_location():
    run_segment("a.png")
    Path("moved").mkdir()
    shutil.move("a.png", "moved")
    run_segment("moved/a.png", "--threshold", "1")
    assert not load_image("a.mask.png").any()


def test_source_location_does_not_depend_on_spelling():
    run_segment("a.png")
    save_image("a.png", FLIPPED_IMAGE)
    Path("link").symlink_to(".")
    run_segment(Path("link/a.png").absolute())
    assert np.array_equal(load_image("a.mask.png"), make_column_mask()[:, ::-1])


def test_standard_input_obeys_policy():
    original = read_files(".")
    arguments = ("segment", "-", *RULE_FLAGS, "-o")
    stderr = run_cli(*arguments, "b.png", stdin=original["a.png"], exit_code=1).stderr
    assert "standard input: kept b.png" in stderr
    assert read_files(".") == original
    for name in ("b.png", "a.png"):
        run_cli(*arguments, "out.png", stdin=original[name])
    assert np.array_equal(load_image("out.png"), make_column_mask())


def test_replacing_preserves_link_and_permissions():
    run_segment("a.png", "-o", "real.png")
    Path("real.png").chmod(0o600)
    Path("link.png").symlink_to("real.png")
    run_segment("b.png", "-o", "link.png")
    assert np.array_equal(load_image("real.png"), make_column_mask()[:, ::-1])
    assert Path("real.png").stat().st_mode & 0o777 == 0o600
    assert list_files(".") == ["a.png", "b.png", "link.png", "real.png"]
