"""`MODEL@URL,option=value,...`: a served model, and how to call it."""

import os
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sgcore.errors import InputError
from sgcore.io.json_files import read_json
from sgcore.records import Record, Text
from sgeval.models.specs import split_options

OUR_KEY = "SGEVAL_API_KEY"
# A service's own variable is sent to that service only.
_GEMINI = "generativelanguage.googleapis.com"
_SERVICE_KEYS = {"api.openai.com": "OPENAI_API_KEY", _GEMINI: "GEMINI_API_KEY"}
_AZURE = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_TRANSPORT = {"url", "key_env", "concurrency", "timeout", "retries", "backoff", "edits"}
_OUR_FIELDS = {
    *("model", "messages", "prompt", "image", "n", "stream", "seed", "temperature"),
    *("max_tokens", "max_completion_tokens", "logprobs", "top_logprobs"),
}
LONGEST_SIDE = 2048
# The further tokens that a model gets once it is seen to think before it answers.
THINKING_ROOM = 4096


def is_served(name: str) -> bool:
    return "@http://" in name or "@https://" in name


class Endpoint(Record):
    model_config = ConfigDict(extra="forbid")

    model: Text
    url: Text
    revision: Text | None = None
    key_env: Text | None = None
    concurrency: PositiveInt = 16
    timeout: PositiveFloat = 300
    retries: NonNegativeInt = 8
    backoff: NonNegativeFloat = 0.5
    logprobs: bool | None = None
    length_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    thinking_tokens: NonNegativeInt = 0
    reasoning_effort: Text | None = None
    temperature: NonNegativeFloat | Literal["none"] = 0
    longest_side: PositiveInt = LONGEST_SIDE
    image_format: Literal["png", "jpeg"] = "png"
    size: Text | None = None
    seeds: bool | None = None
    modalities: Text | None = None
    draw: Literal["images", "chat"] = "images"
    edits: bool = True
    extra: dict[str, JsonValue] = {}

    @classmethod
    def read(cls, name: str) -> Self:
        model, _, rest = name.partition("@http")
        url, given = split_options(f"http{rest}", model)
        # Neither the URL nor an option's value is repeated in a message: either might hold a key.
        try:
            parts = urlsplit(url)
            is_plain = parts.hostname and parts.port != 0 and not ("@" in parts.netloc or parts.query or parts.fragment)
        except ValueError:
            is_plain = False
        if not is_plain and "api-version=" in url:
            raise InputError(
                f"{model}: Azure's deployment URLs are not read. Use https://RESOURCE.openai.azure.com/openai/v1."
            )
        if not is_plain:
            raise InputError(f"{model}: write its URL as http://HOST:PORT/v1, and put any key in {OUR_KEY}.")
        known = [option for option in cls.model_fields if option not in ("model", "url")]
        if given.keys() - set(known):
            raise InputError(f"{model}: an option is unknown. Use {', '.join(known)}; any key goes in {OUR_KEY}.")
        if isinstance(given.get("extra"), str):
            given["extra"] = read_json(Path(given["extra"]))
        endpoint = cls.parse(given | {"model": model, "url": url.rstrip("/")}, f"the options of {model}")
        if taken := sorted(_OUR_FIELDS & endpoint.extra.keys()):
            raise InputError(
                f"{model}: its extra fields hold {taken[0]!r}, which sgeval sets itself. Use an option for it."
            )
        return endpoint

    def __str__(self) -> str:
        return f"{self.model}@{self.url}"

    @property
    def is_openai(self) -> bool:
        return self._host == "api.openai.com" or self._host.endswith(_AZURE)

    @property
    def is_gemini(self) -> bool:
        return self._host == _GEMINI

    @property
    def _host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_sampled(self) -> bool:
        """Also where the temperature is left to the server."""
        return self.temperature != 0

    @property
    def takes_seeds(self) -> bool:
        """A hosted service may refuse the field."""
        return not (self.is_openai or self.is_gemini) if self.seeds is None else self.seeds

    @property
    def reply_settings(self) -> dict[str, JsonValue]:
        """What was set that can change a reply. Where the server runs, and how hard it is driven, cannot."""
        return self.model_dump(exclude=_TRANSPORT | {"model", "revision"}, exclude_defaults=True)

    def key(self) -> str | None:
        service = _SERVICE_KEYS.get(self._host)
        names = [self.key_env] if self.key_env else [*filter(None, [service]), OUR_KEY]
        found = next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
        if found is None and (self.key_env or service):
            raise InputError(f"{self}: needs a key. Set {service or 'the variable that key_env names'}.")
        if found and not (found.isascii() and found.isprintable()):
            raise InputError(f"{self}: its key holds a line break or another odd character. Set it again.")
        return found
