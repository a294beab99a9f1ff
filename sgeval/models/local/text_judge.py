"""A local language model as judge. Its grade is read from the logits, so there is no verdict to misparse."""

import torch

from sgcore.facts import PASS_GRADE, PASS_SCORE, TOP_GRADE
from sgcore.lexicon.words import words
from sgcore.limits import TOO_LONG
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.models.local.chat import as_plain_text
from sgeval.models.local.language import LanguageModel

# Under this much probability on yes and no together, the model is not answering the question that it was put.
_MIN_MASS = 0.2
_MOST_FURTHER_WORDS = 2
_SPELLINGS = ("yes", "Yes"), ("no", "No")


def judge_prompts(request: JudgeRequest, gold: str) -> list[str]:
    """The answer is right if any of them gets a yes.

    A sentence may hold the gold answer and yet say it of something else, so it is read after the question. A short
    answer is not: shown the question, a small model takes any fitting answer for the right one.
    """
    is_sentence = len(request.answer.split()) > len(gold.split()) + _MOST_FURTHER_WORDS
    # A part of the gold answer follows from it. So would "a thing", which shares no word with it.
    is_part = bool(set(words(request.answer)).intersection(words(gold)).difference(words(request.question)))
    if request.kind == "relation" and request.subject and request.object:
        gold, is_part = f"The {request.subject} is {gold} the {request.object}", False
    texts = [text.strip().rstrip(".") for text in (request.answer, gold)]
    if is_sentence:
        return [_entailment(*(f"{request.question} {text}." for text in texts))]
    answer, gold = (f"The answer is {text.lower()}." for text in texts)
    return [_entailment(answer, gold), *[_entailment(gold, answer)] * is_part]


def _entailment(premise: str, hypothesis: str) -> str:
    return f"Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis? Answer yes or no."


class TextJudge(LanguageModel):
    def judge(self, request: JudgeRequest) -> Verdict:
        name = str(self._checkpoint)
        chances = []
        for prompt in (prompt for gold in request.gold for prompt in judge_prompts(request, gold)):
            tokens = self._encode(prompt)
            if len(tokens) > self._tokenizer.model_max_length:
                return Verdict(0, name, f"{TOO_LONG}: the judge takes no prompt of {len(tokens)} tokens")
            yes, no = self._yes_and_no(tokens)
            if not yes + no >= _MIN_MASS:  # written so that NaN fails it too
                return Verdict(None, name, f"the judge said neither yes nor no (P(yes)={yes:.3f}, P(no)={no:.3f})")
            chances.append(yes / (yes + no))
        best = max(chances)
        grade = min(round(TOP_GRADE * best), TOP_GRADE if best >= PASS_SCORE else PASS_GRADE - 1)
        return Verdict(grade, name, f"P(yes)={best:.3f}")

    def _encode(self, prompt: str) -> list[int]:
        prompt = as_plain_text(prompt, self._tokenizer)
        if not self._tokenizer.chat_template:
            return list(self._tokenizer.encode(prompt))
        message = {"role": "user", "content": prompt}
        return list(self._tokenizer.apply_chat_template([message], add_generation_prompt=True)["input_ids"])

    @torch.inference_mode()
    def _yes_and_no(self, tokens: list[int]) -> tuple[float, float]:
        inputs = torch.tensor([tokens], device=self._placement.device)
        output = self._model.generate(
            input_ids=inputs,
            attention_mask=torch.ones_like(inputs),
            max_new_tokens=1,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        probabilities = output.logits[0][0].float().softmax(-1)
        yes, no = (
            probabilities[list({self._tokenizer.encode(word, add_special_tokens=False)[0] for word in spellings})].sum()
            for spellings in _SPELLINGS
        )
        return yes.item(), no.item()
