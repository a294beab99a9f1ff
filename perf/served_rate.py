"""`sgeval run` against a mock server with 100 ms of latency, as a share of the rate that 32 requests at once allow."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import click
from PIL import Image

from perf.harness import bundled_photo, report_target, timed
from sgeval.models.under_test import ModelChoice, load_under_test
from sgeval.pipeline.requests import AnswerRequest, RequestSet
from sgeval.pipeline.run import AnsweringJob, InferenceReport
from tests.support.mock_server import serving

LATENCY, CONCURRENCY, PER_IMAGE = 0.1, 32, 16


def serve(urls: "multiprocessing.Queue[str]") -> None:
    def respond(body: dict[str, object]) -> str:
        body.clear()  # the mock keeps each request
        time.sleep(LATENCY)
        return "Red."

    with serving(respond) as server:
        urls.put(server.url)
        time.sleep(3600)


def share_of_ideal(url: str, folder: Path, calls: int, images: tuple[Path, ...]) -> float:
    tested = load_under_test(ModelChoice(f"mock@{url},concurrency={CONCURRENCY}", None, 8))
    tested.answers.model.chat([], ["Warm up."], 8)
    questions = [AnswerRequest(str(n), str(n // PER_IMAGE), f"{n}?", f"{n}?", images, None) for n in range(calls)]
    job, report = AnsweringJob(RequestSet(questions), tested, folder, force=False), InferenceReport()
    seconds, _ = timed(lambda: job.run(report))
    assert report.answered == calls
    return calls * LATENCY / CONCURRENCY / seconds


@click.command(help=__doc__)
@click.option("--calls", default=3200)
def main(calls: int) -> None:
    urls: multiprocessing.Queue[str] = multiprocessing.Queue()
    server = multiprocessing.Process(target=serve, args=(urls,), daemon=True)
    server.start()
    url = urls.get()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SGEVAL_CACHE"] = str(folder / "cache")  # new, so every reply is also written
        Image.open(bundled_photo("coffee")).save(folder / "photo.jpg")
        photo = (folder / "photo.jpg",)
        for title, form, images in (("text", "png", ()), ("a photo as JPEG", "jpeg", photo), ("as PNG", "png", photo)):
            share = share_of_ideal(f"{url},image_format={form}", folder / title, calls, images)
            report_target(f"{title}: {share:.0%} of the ideal rate", share >= 0.85)
    server.terminate()


if __name__ == "__main__":
    main()
