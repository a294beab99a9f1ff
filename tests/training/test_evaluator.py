import gc
import math
import random
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from PIL import Image
from skimage import data

import sgeval
from sgcore.images import side_by_side
from sgcore.limits import NAMES
from sgeval.extractors.text import grammar
from sgeval.models.load import LOADERS
from tests.support.fakes import paint, painted, raising
from tests.support.guided_fakes import Thing
from tests.support.toy_model import Faulty, Mute, Reader, Toy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PROMPTS = ["A red cup on a table", "A blue cup and a green vase", "Two cups", "A cup to the right of a vase", "No cup"]
RED = "A red cup"


@pytest.mark.parametrize("extraction", ["guided", "blind"])
def test_a_reward_is_the_g_of_eval(world, extraction):
    images = [paint(Path(f"images/{at}.png"), vase="green" * (at % 2)) for at in range(len(PROMPTS))]
    Image.new("RGB", (200, 140)).save(images[-1])
    run = sgeval.evaluate(sgeval.build(PROMPTS, "suite"), "images", "run", extraction=extraction)
    rewards = sgeval.Evaluator(extraction=extraction, cache=False).reward(images, PROMPTS)
    assert rewards == pytest.approx(run.facts.groupby("item")["g"].mean().tolist())
    assert len(set(rewards)) > 2


def test_check_gives_the_facts_behind_a_reward(evaluator):
    graph = {"nodes": [{"id": 1, "label": "cup", "attributes": {"color": "red"}}]}
    [facts] = evaluator.check(painted("blue"), graph)
    assert [(fact.kind, fact.g, fact.cause) for fact in facts] == [
        ("object", 1, None),
        ("attribute", 0, "wrong_attribute"),
    ]
    assert evaluator.reward(painted("blue"), graph) == evaluator.reward(painted("blue"), RED) == [0.5]
    assert facts[1].as_dict()["g_answer"] == "blue"
    assert (20, 60, 220) in {color for _, color in facts[1].image().getcolors(1 << 20)}


def test_soft_and_geometric_rewards(evaluator):
    images = [painted("red"), painted("blue"), painted(None)]
    hard, soft = (evaluator.reward(images, RED, soft=soft) for soft in (False, True))
    assert hard == [1, 0.5, 0]
    assert 1 > soft[0] > soft[1] > soft[2] > 0
    assert evaluator.reward(images, RED, mean="geometric") == [1, 0, 0]
    [facts] = evaluator.check(images[0], RED)
    expected = math.sqrt(math.prod(fact.as_dict()["g_confidence"] for fact in facts))
    assert evaluator.reward(images[0], RED, soft=True, mean="geometric") == pytest.approx([expected])


def test_being_wrong_on_both_sides_earns_no_consistency(evaluator):
    [questions] = evaluator.questions(RED)

    def saying(color):
        return [color if "colo" in question else "a cup" for question in questions]

    images = [painted(color) for color in ("red", "red", "blue", "blue")]
    right, *others = evaluator.reward(images, RED, list(map(saying, ("red", "blue", "red", "blue"))))
    assert (right, others) == (1, [1 - 1 / len(questions)] * 3)
    with pytest.raises(sgeval.SgevalError, match=r"answers\[0\]: must be a list"):
        evaluator.reward(images[0], RED, ["red"])


def test_our_failure_is_never_a_zero(evaluator, world, monkeypatch):
    detect, green = world.detect, painted("green")
    monkeypatch.setattr(world, "detect", lambda image, *rest: 1 / 0 if image == green else detect(image, *rest))
    images, prompts = [painted(), green, painted()], [RED, RED, "4k, highly detailed"]
    with pytest.raises(sgeval.SgevalError, match=r"images\[1\].*ZeroDivisionError"):
        evaluator.reward(images, prompts)
    with pytest.warns(UserWarning, match="2 failures.*states no fact"):
        assert evaluator.reward(images, prompts, on_failure="nan") == pytest.approx([1, np.nan, np.nan], nan_ok=True)
    with pytest.raises(sgeval.SgevalError, match="3 images and 2 prompts"):
        evaluator.reward(images, prompts[:2])


class Flaky:
    is_down = True

    def grade(self, question, gold, answer):
        return 1 // 0 if self.is_down else 5


def test_a_failed_judge_is_no_zero_and_is_asked_again(world, monkeypatch):
    evaluator = sgeval.Evaluator(judge=f"python:{__name__}:Flaky")
    answers = [
        ["It has the hue of a ripe tomato, and it stands where the light falls."] * len(evaluator.questions(RED)[0])
    ]
    with pytest.raises(sgeval.SgevalError, match="could not be judged"):
        evaluator.reward(painted(), RED, answers)
    monkeypatch.setattr(Flaky, "is_down", False)
    assert evaluator.reward(painted(), RED, answers) == [1]


def test_nothing_is_parsed_or_loaded_twice_written_printed_or_held(world, monkeypatch, capfd, tmp_path_factory):
    monkeypatch.setenv("SGEVAL_CACHE", str(cache := tmp_path_factory.mktemp("unused")))
    monkeypatch.setattr("tempfile.mkdtemp", raising(AssertionError("a temporary folder")))
    parsed, parse = [], grammar.parse
    monkeypatch.setattr(grammar, "parse", lambda prompt, lexicon: parsed.append(prompt) or parse(prompt, lexicon))
    evaluator, image = sgeval.Evaluator(judge="rules", cache=False), painted()
    for _ in range(2):
        evaluator.reward([image] * 3, [RED] * 3)
    assert parsed == [RED]
    evaluator.evaluate(Toy(), PROMPTS)
    assert (world.loads, list(Path().iterdir()), list(cache.iterdir()), capfd.readouterr()) == (1, [], [], ("", ""))
    held = weakref.ref(image)
    del image
    world.views.clear()
    gc.collect()
    assert held() is None


def host_state():
    logs = transformers.logging
    return (
        *(
            random.getstate(),
            np.random.get_state()[1].tobytes(),
            np.random.get_state()[2],
            torch.get_rng_state().tolist(),
        ),
        *(
            torch.get_num_threads(),
            torch.is_grad_enabled(),
            torch.get_default_dtype(),
            torch.is_autocast_enabled("cpu"),
        ),
        *(logs.get_verbosity(), logs.is_progress_bar_enabled(), Image.MAX_IMAGE_PIXELS),
    )


class Training(Toy):
    def __init__(self):
        self.pipeline = {"net": torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Dropout().eval())}
        self.seen = set()

    def generate(self, prompt, seed):
        for module in (random, np.random):
            module.seed(seed)
        torch.manual_seed(seed)
        self.seen.add((self.pipeline["net"][0].training, torch.is_grad_enabled(), torch.get_default_dtype()))
        return super().generate(prompt, seed)


def test_the_host_is_left_alone_and_does_not_reach_our_models(world, tiny_vlm, request):
    folder, model, seen, detect = str(tiny_vlm("smolvlm")), Training(), set(), world.detect

    def watching(*arguments):
        seen.add((torch.get_default_dtype(), torch.is_autocast_enabled("cpu")))
        return detect(*arguments)

    world.detect = watching
    logs = transformers.logging
    request.addfinalizer(lambda level=logs.get_verbosity(): logs.set_verbosity(level))  # noqa: B008
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    logs.set_verbosity_info()
    logs.enable_progress_bar()
    torch.set_default_dtype(torch.float64)
    with torch.autocast("cpu"):
        before, evaluator = host_state(), sgeval.Evaluator(judge="rules")
        evaluator.evaluate(model, [RED])
        # Real weights load here, and are then found to be no parser.
        with pytest.raises(sgeval.SgevalError, match="parser failed"):
            sgeval.Evaluator(parser=folder).reward(painted(), RED)
        assert host_state() == before
    assert [part.training for part in model.pipeline["net"].modules()] == [True, True, False]
    assert (model.seen, seen) == ({(False, False, torch.float64)}, {(torch.float32, False)})


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Toy, {}),
        (Toy, {"ask_about": "generated", "samples": 2, "seed": 3}),
        (Faulty, {"ask_about": "generated"}),
        (Mute, {}),
        (Reader, {}),
    ],
)
def test_evaluate_gives_what_run_and_eval_do(evaluator, model, options):
    graphs = [
        {
            "id": color,
            "image": str(paint(Path(f"{color}.png"), color)),
            "nodes": [{"id": 1, "label": "cup", "attributes": {"color": color}}],
        }
        for color in ("red", "blue", "green")
    ]
    suite = sgeval.build(graphs, "suite")
    filed = sgeval.evaluate(suite, sgeval.run(suite, model(), "outputs", **options), "run", judge="rules")
    for given in (suite, graphs):
        held = evaluator.evaluate(model(), given, **options)
        pd.testing.assert_frame_equal(held.facts, filed.facts)
        assert held.scalars() == filed.scalars()
    assert evaluator.evaluate(model(), suite, **options).signature == filed.signature


def test_a_kept_run_has_its_images_and_is_not_overwritten(evaluator):
    run = evaluator.evaluate(Toy(), PROMPTS, "step-1")
    moved = sgeval.load_run(Path("step-1").rename("moved"))
    assert moved.scalars() == run.scalars()
    assert sgeval.explain(moved, moved.facts["fact"][0]).as_dict()["generated"][0]["found"]
    assert run.scalars("")["g"] == pytest.approx(run.facts["g"].mean())
    with pytest.raises(sgeval.SgevalError, match="force=True"):
        evaluator.evaluate(Toy(), PROMPTS, "moved")


def test_a_collage_earns_nothing_unless_it_is_wanted(evaluator, world, monkeypatch):
    cat, cup = (Image.fromarray(photo()).resize((300, 300)) for photo in (data.chelsea, data.coffee))
    collage = side_by_side([cat, cup])
    # This VLM says yes to everything, so it is the seam that tells the photo from the collage.
    monkeypatch.setattr(world, "_logits", lambda image, choice: [3.0] + [0] * (len(choice.options) - 1))
    monkeypatch.setattr(world, "_things", lambda image: [Thing("cup", (20, 20, 90, 90), detected="cup")])
    with pytest.warns(UserWarning, match=r"images\[1\] looks like a collage"):
        assert evaluator.reward([cup, collage], "A cup") == [1, 0]
    assert evaluator.check(collage, "A cup")[0][0].cause == "collage"
    assert evaluator.reward(collage, "A cup", allow_collage=True) == [1]
    assert evaluator.check(collage, "A cup, in a collage")[0][0].g == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: sgeval.Evaluator(cache=False).reward(painted(), RED),
        lambda: sgeval.extract(painted()),
        lambda: sgeval.evaluate(sgeval.build([RED], "suite"), paint(Path("images/0.png")).parent, "run"),
    ],
    ids=["reward", "extract", "evaluate"],
)
def test_no_mode_of_the_host_reaches_our_models(world, monkeypatch, request, call):
    seen, load = set(), LOADERS["extract"]

    def modes():
        precision = torch.get_float32_matmul_precision(), torch.backends.cuda.matmul.allow_tf32
        return torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu"), *precision

    monkeypatch.setitem(LOADERS, "extract", lambda settings: seen.add(modes()) or load(settings))
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    torch.set_float32_matmul_precision("medium")
    with torch.inference_mode(), torch.autocast("cpu"):
        call()
        assert modes() == (True, True, "medium", True)
    assert seen == {(False, False, "highest", False)}


@pytest.mark.skipif(not hasattr(torch.backends.cuda.matmul, "fp32_precision"), reason="this torch has no such switch")
def test_what_a_part_sets_is_undone(evaluator, world, request):
    detect, threads, matmul = world.detect, torch.get_num_threads(), torch.backends.cuda.matmul
    request.addfinalizer(lambda: (torch.set_grad_enabled(True), torch.set_num_threads(threads)))
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    seen = set()

    def setting(*arguments):
        seen.add(matmul.fp32_precision)
        torch.set_grad_enabled(False)
        torch.set_num_threads(threads + 1)
        return detect(*arguments)

    world.detect = setting
    evaluator.reward(painted(), RED)
    assert (torch.is_grad_enabled(), torch.get_num_threads()) == (True, threads)
    assert (seen, matmul.fp32_precision) == ({"ieee"}, "tf32")


def test_rewards_in_the_background_leave_the_host_alone(world, request):
    detect, entered, seen = world.detect, threading.Semaphore(0), set()
    gates = {color: threading.Event() for color in ("red", "blue")}

    def waiting(image, *rest):
        entered.release()
        gates["red" if image == painted("red") else "blue"].wait(30)
        seen.add(torch.get_default_dtype())
        return detect(image, *rest)

    world.detect = waiting
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    with ThreadPoolExecutor(2) as pool:
        calls = {}
        for color in gates:
            calls[color] = pool.submit(sgeval.Evaluator(cache=False).reward, painted(color), RED)
            assert entered.acquire(timeout=30)
        torch.rand(1)
        drawn = torch.get_rng_state()
        for color, gate in gates.items():
            gate.set()
            calls[color].result()
    assert torch.equal(torch.get_rng_state(), drawn)
    assert (seen, torch.get_default_dtype()) == ({torch.float32}, torch.float64)


def test_the_configuration_is_read_once(world):
    Path("own.toml").write_text("batch_size = 2")
    evaluator = sgeval.Evaluator(config="own.toml")
    Path("own.toml").unlink()
    assert evaluator.reward(painted(), RED) == [1]


def test_a_forced_run_keeps_no_earlier_image(evaluator):
    for model in (Toy(), Mute()):
        evaluator.evaluate(model, [RED], "run", force=True)
    assert not list(Path("run/images").iterdir())


def test_a_graph_over_a_limit_fails_alone(evaluator):
    crowd = {"nodes": [{"id": at, "label": f"thing{at}"} for at in range(NAMES.value + 1)]}
    with pytest.warns(UserWarning, match="object names"):
        rewards = evaluator.reward([painted()] * 2, [crowd, RED], on_failure="nan")
    assert rewards == pytest.approx([np.nan, 1], nan_ok=True)


@pytest.mark.parametrize("given", [(None,), ({RED},), (RED, [None]), (RED, 3)])
def test_what_is_no_list_is_refused(evaluator, given):
    with pytest.raises(sgeval.SgevalError, match="must be a list"):
        evaluator.reward(painted(), *given)


def test_a_live_model_may_draw_tensors(evaluator):
    class Decoder(Toy):
        def generate(self, prompt, seed):
            return torch.from_numpy(np.array(super().generate(prompt, seed))).permute(2, 0, 1)[None] / 127.5 - 1

    assert all("value_range" in why for why in evaluator.evaluate(Decoder(), [RED]).facts["g_reason"])
    Decoder.value_range = -1, 1
    pd.testing.assert_frame_equal(*(evaluator.evaluate(model(), PROMPTS).facts for model in (Decoder, Toy)))
