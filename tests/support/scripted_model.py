"""A model under test that notes each call. An image that it makes is told from others by its first pixel."""

from PIL import Image

CALLS = []
# `reply(images, prompt)` and `image(images, prompt)` may raise, and `image` gives None for no image.
SCRIPT = {}


def name_of(image):
    red, green, blue = image.getpixel((0, 0))
    return f"made{red + 256 * green}" if blue == 251 else "data" if image.size != (64, 64) else f"data{green}"


class Scripted:
    name = "scripted"

    def _image(self, kind, images, prompt):
        if SCRIPT.get("image", lambda *_: True)(images, prompt) is None:
            CALLS.append((kind, [*map(name_of, images)], prompt))
            return None
        CALLS.append((kind, [*map(name_of, images)], prompt))
        made = sum(kind != "ask" for kind, _, _ in CALLS)
        return Image.new("RGB", (32, 32), (made % 256, made // 256, 251))

    def generate(self, prompt, seed):
        SCRIPT.setdefault("seeds", set()).add(seed)
        return self._image("draw", [], prompt)

    def edit(self, images, prompt, seed):
        return self._image("edit", images, prompt)

    def answer(self, images, question, max_tokens):
        reply = SCRIPT.get("reply", lambda *_: "B")(images, question)
        SCRIPT.setdefault("limits", set()).add(max_tokens)
        CALLS.append(("ask", [*map(name_of, images)], question))
        return reply


class Base(Scripted):
    name = "base"
    generate = edit = None


class NoEdits(Scripted):
    edit = None


class OneImage(Scripted):
    one_image = True
