"""A policy that shows the captions to any OpenAI-compatible chat endpoint.

export OPENAI_BASE_URL=https://HOST/v1 OPENAI_MODEL=NAME OPENAI_API_KEY=KEY
evolvenav navigate --building alder --policy examples.chat:Chat "Go to the kitchen."
"""

import json
import os

import httpx2

from evolvenav import Candidate, Decision, Observation, UserError

SYSTEM = """You follow an instruction through a building, one move at a time. The user's message is JSON with the
instruction, your moves so far, and numbered choices. Choose to stop once you have arrived.
Answer in JSON: {"reasoning": "one sentence", "choice": number}"""


class Chat:
    def __init__(self) -> None:
        url, self.name, key = (os.environ.get(f"OPENAI_{name}") for name in ("BASE_URL", "MODEL", "API_KEY"))
        if not (url and self.name):
            raise UserError("set OPENAI_BASE_URL and OPENAI_MODEL")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = httpx2.Client(base_url=url, headers=headers, timeout=120)

    def act(self, observation: Observation) -> Decision:
        choices = dict(enumerate(observation.candidates))
        situation = {
            "instruction": observation.instruction,
            "moves": [describe(observation, move) for move in observation.history],
            "choices": {number: describe(observation, choice) for number, choice in choices.items()},
        }
        text = self.ask(json.dumps(situation, ensure_ascii=False))
        try:
            answer = json.loads(text)
            return Decision(choices[int(answer["choice"])].viewpoint, str(answer["reasoning"]))
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self.name} made no valid choice: {text!r}") from None

    def ask(self, question: str) -> str:
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
        request = {"model": self.name, "messages": messages, "response_format": {"type": "json_object"}}
        try:
            response = self.client.post("chat/completions", json=request).raise_for_status()
        except httpx2.HTTPError as error:
            raise UserError(f"the chat endpoint failed: {error}") from None
        return response.json()["choices"][0]["message"]["content"]


def describe(observation: Observation, candidate: Candidate) -> str:
    seen = observation.caption(candidate).middle
    if candidate.is_stop:
        return f"stop here, facing {seen}"
    return f"{candidate.direction}, {candidate.from_agent.route_m:.1f} m: {seen}"
