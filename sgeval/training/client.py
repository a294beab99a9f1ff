"""A client of `sgeval serve`. Copy this file: it needs only Python 3.8 and Pillow.

client = RewardClient("http://127.0.0.1:8750")
rewards = client.reward(images, prompts)
"""

from __future__ import annotations

import base64
import http.client
import io
import json
import os
import re
import time
import warnings
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from PIL import Image, ImageOps

_BUSY = 503
# A proxy says these of a server that is restarting.
_AWAY = (502, _BUSY, 504)
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B")


class RewardError(Exception):
    """The server refused a request, failed on it, or could not be reached."""


class RewardClient:
    """It waits `patience` seconds for a server that is busy or restarting, and `timeout` for each reply.

    The token is by default that of SGEVAL_TOKEN. Images are PIL images, or the bytes of PNG, JPEG or WebP files.
    """

    def __init__(self, url: str, token: str | None = None, patience: float = 300, timeout: float = 1800) -> None:
        self._url, self._patience, self._timeout = urlsplit(url), patience, timeout
        if not re.fullmatch(r"https?://(\[[\w:.]+\]|[\w.-]+)(:\d{1,5})?(/[!-~]*)?", url):
            raise RewardError(f"{url}: is no address. Write it as http://127.0.0.1:8750.")
        self._token = (token or os.environ.get("SGEVAL_TOKEN", "")).strip()
        self.signature: str | None = None

    def reward(self, images: Any, prompts: Any, answers: Any = None, **options: Any) -> list[float]:
        """The options are `soft`, `mean`, `on_failure` and `allow_collage`, as in `sgeval.Evaluator.reward`."""
        reply = self._post("reward", {"images": _encoded(images), "prompts": prompts, "answers": answers, **options})
        for message in (*reply["warnings"], *(f"images[{at}]: {why}" for at, why in reply["failures"].items())):
            warnings.warn(message, stacklevel=2)
        return [float("nan") if reward is None else reward for reward in reply["rewards"]]

    def check(self, images: Any, prompts: Any, answers: Any = None, **options: Any) -> list[list[dict[str, Any]]]:
        return list(
            self._post("check", {"images": _encoded(images), "prompts": prompts, "answers": answers, **options})[
                "facts"
            ]
        )

    def questions(self, prompts: Any) -> list[list[str]]:
        return list(self._post("questions", {"prompts": prompts})["questions"])

    def _post(self, path: str, request: dict[str, Any]) -> Any:
        body, deadline, pause = json.dumps(request, default=_plain).encode(), None, 0.1
        while True:
            try:
                status, reply = self._send(path, body)
            except (OSError, http.client.HTTPException) as error:
                status, reply = _BUSY, {"error": f"no reply ({error!r}). Check that sgeval serve is running."}
            deadline = deadline or time.monotonic() + self._patience  # the wait for a reply is not part of it
            if status not in _AWAY or time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
            pause = min(2 * pause, 5)
        if status != http.client.OK or "signature" not in reply:
            raise RewardError(f"{self._url.netloc}: {reply.get('error', reply)}")
        # Or a restart with other settings would change the reward in the middle of training, unseen.
        self.signature = self.signature or reply["signature"]
        if reply["signature"] != self.signature:
            raise RewardError(f"the server now scores as {reply['signature']}, and began as {self.signature}.")
        return reply

    def _send(self, path: str, body: bytes) -> tuple[int, Any]:
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        connection = connect(self._url.netloc, timeout=self._timeout)
        headers = {"Content-Type": "application/json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            connection.request("POST", f"{self._url.path.rstrip('/')}/{path}", body, headers)
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        try:
            return response.status, dict(json.loads(content))
        except (TypeError, ValueError):
            return response.status, {"error": f"the reply ({response.status}) is not sgeval's. Check the address."}


def _plain(given: Any) -> Any:
    """Of an array, a column or a graph."""
    if hasattr(given, "tolist"):
        return given.tolist()
    if hasattr(given, "model_dump"):
        return given.model_dump(mode="json", exclude_none=True)
    raise RewardError(f"a {type(given).__name__} cannot be sent. Pass texts, dicts and lists.")


def _encoded(images: Image.Image | bytes | Sequence[Image.Image | bytes]) -> list[str]:
    encoded = []
    for at, image in enumerate([images] if isinstance(images, (Image.Image, bytes)) else images):
        if isinstance(image, Image.Image):
            if image.mode[0] in "IF" and image.mode not in _PNG_MODES:
                raise RewardError(f"images[{at}]: its mode {image.mode} does not tell black and white. Pass RGB.")
            file, upright = io.BytesIO(), ImageOps.exif_transpose(image)
            # Lossless, so that the reward is that of these very pixels.
            (upright if upright.mode in _PNG_MODES else upright.convert("RGBA")).save(file, "PNG", compress_level=1)
            image = file.getvalue()
        if not isinstance(image, bytes):
            raise RewardError(f"images[{at}]: is a {type(image).__name__}. Pass PIL images, or the bytes of files.")
        encoded.append(base64.b64encode(image).decode())
    return encoded
