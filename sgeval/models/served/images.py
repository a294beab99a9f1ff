"""An image model behind the images endpoints, or one that replies to a chat with an image."""

import base64
import io
import json
from collections.abc import Iterator, Sequence
from http.client import HTTPException
from typing import Any
from urllib.request import urlopen

from sgcore.errors import ImageError
from sgcore.images import decode_image
from sgcore.protocols import ImageOutput, ImageRequest
from sgcore.records import whole_characters
from sgeval.models.served.chat import CHAT, EncodedUpload, message_body, plain_body, read_completion
from sgeval.models.served.client import EDITS, CallError, Client, Form
from sgeval.models.served.endpoint import Endpoint


class ServedImageGenerator:
    draws, one_image, batch_size = True, False, 1

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._client = endpoint, Client(endpoint)
        self.takes_seeds, self.edits = endpoint.takes_seeds, endpoint.edits

    def draw(self, requests: Sequence[ImageRequest]) -> list[ImageOutput]:
        return list(map(self._draw, requests))

    def _draw(self, request: ImageRequest) -> ImageOutput:
        uploads = [EncodedUpload(image, self._endpoint) for image in request.images]
        try:
            return (self._by_chat if self._endpoint.draw == "chat" else self._by_images)(request, uploads)
        except CallError as error:
            return ImageOutput(withheld="filtered") if error.filtered else ImageOutput(error=str(error))

    def _by_chat(self, request: ImageRequest, uploads: list[EncodedUpload]) -> ImageOutput:
        endpoint = self._endpoint
        modalities = (endpoint.modalities or "image+text").split("+")
        fields = {"model": endpoint.model, "modalities": modalities, "seed": request.seed, "size": endpoint.size}
        body = self._client.post(CHAT, message_body(uploads, request.prompt, fields | endpoint.extra))
        if url := next(_image_urls(body), None):
            return self._output({"url": url})
        reply, _ = read_completion(body)
        return ImageOutput(error=reply.error) if reply.error else ImageOutput(withheld=reply.withheld or "empty")

    def _by_images(self, request: ImageRequest, uploads: list[EncodedUpload]) -> ImageOutput:
        endpoint, form = self._endpoint, self._endpoint.image_format
        fields = {
            "model": endpoint.model,
            "prompt": request.prompt,
            "n": 1,
            "size": endpoint.size,
            "seed": request.seed,
        }
        fields |= {"response_format": "b64_json" if endpoint.is_gemini else None} | endpoint.extra
        if uploads:
            texts = {name: v if isinstance(v, str) else json.dumps(v) for name, v in fields.items() if v is not None}
            field = "image[]" if len(uploads) > 1 else "image"
            files = [(field, (f"{n}.{form}", image.as_file(), f"image/{form}")) for n, image in enumerate(uploads)]
            entries = self._client.post(EDITS, Form(texts, files)).get("data")
        else:
            entries = self._client.post("/images/generations", plain_body(fields)).get("data")
        if not (isinstance(entries, list) and entries and isinstance(entries[0], dict)):
            return ImageOutput(error="the server's reply is no list of images")
        return self._output(entries[0])

    def _output(self, entry: dict[str, Any]) -> ImageOutput:
        if not (entry.get("b64_json") or entry.get("url")):
            is_stated = entry.keys() & {"b64_json", "url"}
            return (
                ImageOutput(withheld="empty") if is_stated else ImageOutput(error="the server's reply holds no image")
            )
        try:
            image = decode_image(io.BytesIO(self._content(entry)), "the server's image")
        except ImageError as error:
            return ImageOutput(error=str(error))
        except (OSError, HTTPException, TypeError, ValueError) as error:
            return ImageOutput(error=f"the server's image cannot be fetched or read ({type(error).__name__})")
        revised = entry.get("revised_prompt")
        return ImageOutput(image, revised_prompt=whole_characters(revised) if isinstance(revised, str) else None)

    def _content(self, entry: dict[str, str]) -> bytes:
        if entry.get("b64_json"):
            return base64.b64decode(entry["b64_json"])
        if not str(entry["url"]).startswith(("http://", "https://", "data:")):
            raise ValueError("not a web address")
        with urlopen(entry["url"], timeout=self._endpoint.timeout) as response:  # without our key
            return bytes(response.read())


def _image_urls(body: dict[str, Any]) -> Iterator[str]:
    """OpenRouter lists them beside the content, and vLLM-Omni puts them in it, in any choice."""
    for choice in _objects(body.get("choices")):
        for message in _objects([choice.get("message")]):
            for part in (*_objects(message.get("images")), *_objects(message.get("content"))):
                url = part["image_url"].get("url") if isinstance(part.get("image_url"), dict) else part.get("image_url")
                if url and isinstance(url, str):
                    yield url


def _objects(entries: object) -> list[dict[str, Any]]:
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
