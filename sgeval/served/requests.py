"""The body of a chat request."""

import base64
import io
import json
import threading
from collections.abc import Mapping, Sequence

from PIL import Image

from sgcore.images import digest_pixels
from sgeval.served.endpoint import Endpoint

_TOP_LOGPROBS = 20
_SAVING = {"png": {"compress_level": 1}, "jpeg": {"quality": 95, "subsampling": 0}}


class Picture:
    """Encoded only if a request about it is really sent, and then once."""

    def __init__(self, image: Image.Image, endpoint: Endpoint) -> None:
        self._image, self._endpoint, self.digest = image, endpoint, digest_pixels(image)
        self._lock, self._part = threading.Lock(), b""

    def as_json(self) -> bytes:
        with self._lock:
            if not self._part:
                form, small, file = self._endpoint.image_format, self._image.copy(), io.BytesIO()
                small.thumbnail((self._endpoint.longest_side,) * 2, Image.Resampling.LANCZOS)
                small.save(file, form, **_SAVING[form])
                url = b"data:image/%b;base64,%b" % (form.encode(), base64.b64encode(file.getvalue()))
                self._part = b'{"type":"image_url","image_url":{"url":"%b"}}' % url
        return self._part


def chat_body(
    endpoint: Endpoint,
    pictures: Sequence[Picture],
    prompt: str,
    max_tokens: int,
    logprobs: bool,
    seed: int | None = None,
) -> bytes:
    """The images come first, for the server's prefix cache. Some servers refuse any field that they do not know."""
    length = endpoint.length_field or ("max_completion_tokens" if endpoint.is_openai else "max_tokens")
    fields: dict[str, object] = {
        "model": endpoint.model,
        length: max_tokens + endpoint.thinking_tokens,
        "temperature": None if endpoint.temperature == "none" else endpoint.temperature,
        "seed": seed if endpoint.answers_take_seeds else None,
        "reasoning_effort": endpoint.reasoning_effort,
        "logprobs": logprobs or None,
        "top_logprobs": _TOP_LOGPROBS if logprobs else None,
    }
    content = json.dumps({"type": "text", "text": prompt} if pictures else prompt).encode()
    # Joined as bytes: a JSON encoder would take longer over each image than a fast server does over the answer.
    if pictures:
        content = b"[%b]" % b",".join([*(picture.as_json() for picture in pictures), content])
    return b'{"messages":[{"role":"user","content":%b}],%b' % (content, plain_body(fields)[1:])


def plain_body(fields: Mapping[str, object]) -> bytes:
    return json.dumps({name: value for name, value in fields.items() if value is not None}).encode()
