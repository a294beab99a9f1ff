"""A model under test that draws and reads the blocks of `tests.support.fakes`."""

from PIL import Image

from tests.support.fakes import PAINTS, PLACES


class Toy:
    name = "toy"
    settings = {"steps": 4}

    def generate(self, prompt, seed):
        image = Image.new("RGB", (200, 140), "white")
        image.paste(PAINTS["brown"], PLACES["dining table"])
        image.paste(PAINTS["red" if seed % 2 else "blue"], PLACES["cup"])
        image.putpixel((199, 0), (seed % 251, 0, 0))
        return image

    def answer(self, images, question):
        pixel = images[0].getpixel((50, 50))
        return min(PAINTS, key=lambda name: sum(abs(a - b) for a, b in zip(PAINTS[name], pixel, strict=True)))


class Faulty(Toy):
    def generate(self, prompt, seed):
        if "blue" in prompt:
            raise RuntimeError("out of memory")
        return None if "green" in prompt else super().generate(prompt, seed)


class Slower(Toy):
    settings = {"steps": 50}


class Mute(Toy):
    def generate(self, prompt, seed):
        return None

    def answer(self, images, question):
        return None


class Reader(Toy):
    generate = None
