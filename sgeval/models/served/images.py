"""An image model behind `images/generations`."""

import base64
import io
from http.client import HTTPException
from urllib.request import urlopen

from sgcore.errors import ImageError
from sgcore.images import decode_image
from sgcore.protocols import ImageOutput
from sgcore.records import whole_characters
from sgeval.models.served.chat import plain_body
from sgeval.models.served.client import CallError, Client
from sgeval.models.served.endpoint import Endpoint


class ServedImageGenerator:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._client = endpoint, Client(endpoint)
        # OpenAI refuses a seed.
        self.takes_seeds = not endpoint.is_openai if endpoint.seeds is None else endpoint.seeds

    def draw(self, prompt: str, seed: int | None) -> ImageOutput:
        fields = {"model": self._endpoint.model, "prompt": prompt, "n": 1, "size": self._endpoint.size, "seed": seed}
        try:
            body = self._client.post("/images/generations", plain_body(fields))
        except CallError as error:
            return ImageOutput(withheld="filtered") if error.filtered else ImageOutput(error=str(error))
        entries = body.get("data")
        if not (isinstance(entries, list) and entries and isinstance(entries[0], dict)):
            return ImageOutput(error="the server's reply is no list of images")
        if not (entries[0].get("b64_json") or entries[0].get("url")):
            is_stated = entries[0].keys() & {"b64_json", "url"}
            return (
                ImageOutput(withheld="empty") if is_stated else ImageOutput(error="the server's reply holds no image")
            )
        try:
            image = decode_image(io.BytesIO(self._content(entries[0])), "the server's image")
        except ImageError as error:
            return ImageOutput(error=str(error))
        except (OSError, HTTPException, TypeError, ValueError) as error:
            return ImageOutput(error=f"the server's image cannot be fetched or read ({type(error).__name__})")
        revised = entries[0].get("revised_prompt")
        return ImageOutput(image, revised_prompt=whole_characters(revised) if isinstance(revised, str) else None)

    def _content(self, entry: dict[str, str]) -> bytes:
        if entry.get("b64_json"):
            return base64.b64decode(entry["b64_json"])
        if not str(entry["url"]).startswith(("http://", "https://", "data:")):
            raise ValueError("not a web address")
        with urlopen(entry["url"], timeout=self._endpoint.timeout) as response:  # without our key
            return bytes(response.read())
