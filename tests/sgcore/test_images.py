import numpy as np
import pytest
from PIL import Image

from sgcore.errors import ImageError, InputError
from sgcore.images import find_images, load_image
from tests.support.fakes import raising


def reloaded(image, path, **options):
    image.save(path, **options)
    return np.asarray(load_image(path))


def test_exif_rotation_is_applied(tmp_path):
    """Rules out that a photo is seen on its side."""
    image = Image.new("RGB", (24, 16), "black")
    image.paste("white", (0, 0, 8, 16))
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = reloaded(image, tmp_path / "turned.jpg", exif=exif)
    assert pixels.shape == (24, 16, 3)
    assert pixels[2, 8].min() > 240
    assert pixels[20, 8].max() < 15


@pytest.mark.parametrize(("mode", "hidden"), [("RGBA", (255, 0, 0, 0)), ("RGBA", (0, 0, 9, 0)), ("LA", (30, 0))])
def test_what_lies_under_alpha_stays_hidden(tmp_path, mode, hidden):
    """Rules out that hidden colours show."""
    assert (reloaded(Image.new(mode, (4, 4), hidden), tmp_path / "clear.png") == 255).all()


def test_half_transparency_blends_with_white(tmp_path):
    assert reloaded(Image.new("RGBA", (1, 1), (0, 0, 0, 128)), tmp_path / "half.png").tolist() == [[[127] * 3]]


@pytest.mark.parametrize("name", ["palette.png", "palette.gif"])
def test_palette_with_transparency(tmp_path, name):
    """Rules out that hidden colours show."""
    image = Image.new("P", (2, 1))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.putpixel((1, 0), 1)
    assert reloaded(image, tmp_path / name, transparency=0).tolist() == [[[255, 255, 255], [0, 0, 255]]]


def test_cmyk_and_grey(tmp_path):
    red = reloaded(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), tmp_path / "print.jpg")
    assert np.abs(red[0, 0].astype(int) - (255, 0, 0)).max() < 4
    assert reloaded(Image.new("L", (1, 1), 90), tmp_path / "grey.png").tolist() == [[[90] * 3]]


@pytest.mark.parametrize(
    ("ramp", "name"),
    [
        (np.arange(256, dtype=np.uint16) * 257, "deep.png"),
        ((np.arange(256) * 257).astype(">u2"), "big-endian.tif"),
        (np.arange(256, dtype=np.int32) * 257, "wide.tif"),
        (np.linspace(0, 1, 256, dtype=np.float32), "float.tif"),
    ],
)
def test_a_deep_ramp_keeps_its_levels(tmp_path, ramp, name):
    """Rules out that a deep image turns white."""
    assert reloaded(Image.fromarray(ramp[None]), tmp_path / name)[0, :, 0].tolist() == list(range(256))


@pytest.mark.parametrize("keep", [0, 10, 900])
def test_a_cut_file_is_an_error_that_names_it(tmp_path, keep):
    path = tmp_path / "cut.jpg"
    Image.effect_noise((64, 64), 90).save(path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ImageError, match=r"cut\.jpg"):
        load_image(path)


def test_finding_images(tmp_path):
    for name in ["a.JPG", "deep/b.png", "notes.txt", "._a.jpg", ".cache/c.png", "overlays/a.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_images([tmp_path, tmp_path / "a.JPG"], skip=tmp_path / "overlays")) == ["a", "b"]
    with pytest.raises(InputError, match="both have the id 'a'"):
        find_images([tmp_path])


def test_running_out_of_memory_is_not_blamed_on_the_image(tmp_path, monkeypatch):
    monkeypatch.setattr("sgcore.images.as_rgb", raising(MemoryError))
    with pytest.raises(MemoryError):
        reloaded(Image.new("RGB", (4, 4)), tmp_path / "a.png")
