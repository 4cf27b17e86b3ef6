"""The plain computation: one unpadded sequence with no cache and no drafts, read again for every token."""

from functools import cache

import numpy as np
import torch

from evolvenav_benchmarks import subjects
from evolvenav_model.prompting.pointers import unavailable
from evolvenav_model.prompting.segments import NO_TOKEN
from evolvenav_world.instructions.gist import is_plain

plain_twin = cache(subjects.plain)


def ancestry(segment):
    return [*ancestry(segment.parent), segment] if segment else []


def plain_token(agent, segment, offset):
    """One token's input vector, and what is added to its final state."""
    table, token_id = agent.llm.get_input_embeddings().weight, segment.token_ids[offset]
    zero = torch.zeros_like(table[0])
    vector, scene = zero if token_id == NO_TOKEN else table[token_id], segment.scenes.get(offset)
    if offset in segment.phrases:
        vector = vector + agent.evidence.phrase[segment.phrases[offset]]
    if scene:
        vector = vector + agent.scene(agent.scene.gather([scene]))[0]
    if scene and scene.evidence:
        _, before, after = agent.evidence(agent.evidence.gather({0: scene}, {}), table)
        return vector + before.sum(0), after.sum(0)
    return vector, zero


def plain_states(agent, leaf):
    """The states of the last segment. The paper's prompt needs no mask of ours."""
    chain = ancestry(leaf)
    tokens, positions, spans = [], [], []
    for segment in chain:
        first = positions[-1] + 1 if positions else 0
        spans.append(slice(len(tokens), len(tokens) + len(segment)))
        tokens += [plain_token(agent, segment, offset) for offset in range(len(segment))]
        positions += [first if segment.unordered else first + offset for offset in range(len(segment))]
    vectors, added = map(torch.stack, zip(*tokens, strict=True))
    layout = {}
    if agent.config.prompt == "compact":
        mask = torch.full((len(vectors), len(vectors)), -torch.inf, device=agent.device).triu(1)
        for segment, span in zip(chain, spans, strict=True):
            if segment.mutual:
                mask[span, span] = 0
        layout = {"attention_mask": mask[None, None], "position_ids": torch.tensor([positions], device=agent.device)}
    llm = plain_twin(agent).llm.base_model
    return (llm(inputs_embeds=vectors[None], **layout).last_hidden_state[0] + added)[spans[-1]]


def plain_logits(agent, run_map, step, arrival=False):
    prompt = agent.prompt(run_map)
    decision = prompt.decision(step)
    states, places = plain_states(agent, decision), agent.tensor(agent.head.places({decision: 0}, [decision]))
    logits = (agent.arrival if arrival else agent.head)(states, places)[0]
    if not agent.fusion or run_map.start.embeddings is None or not is_plain(prompt.search.text):
        return logits
    alone = (agent.evidence.gather({0: scene}, {}) for scene in decision.scenes.values())
    branch = torch.cat([agent.branch_logits(each, np.zeros((1, 1), int))[arrival][0] for each in alone])
    share = agent.fusion.gate(torch.nn.functional.layer_norm(states[0], states.shape[1:]))[int(arrival)].sigmoid()
    return (1 - share) * logits + share * branch


def plain_decision(agent, run_map, step):
    """The probabilities, and a searching agent's confidence."""
    search, logits = agent.config.search, plain_logits(agent, run_map, step)
    from_pixels = run_map.start.embeddings is not None
    logits[0] += search.pixel_stop_bias if from_pixels else agent.config.stop_bias
    if not search:
        return logits.softmax(0).tolist(), None
    calibration = search.from_pixels if from_pixels else search.from_captions
    arrival = plain_logits(agent, run_map, step, arrival=True)[0]
    return logits.softmax(0).tolist(), float((calibration.scale * arrival + calibration.shift).sigmoid())


def plain_reasoning(agent, run_map, step, most_tokens):
    prompt, tokenizer, token_ids = agent.prompt(run_map), agent.tokenizer, []
    arrived = bool(prompt.search) and plain_decision(agent, run_map, step)[1] >= agent.config.search.claim_confidence
    while len(token_ids) < most_tokens:
        states = plain_states(agent, prompt.reasoning(step, run_map.chosen[step], token_ids, arrived))
        barred = unavailable(tokenizer.decode(token_ids), prompt.search.names) if prompt.search else []
        [token_id] = agent.next_tokens(states[-1:], [[tokenizer.encode(name)[0] for name in barred]])
        if token_id == tokenizer.end:
            break
        token_ids.append(token_id)
    return prompt.spell_out(tokenizer.decode(token_ids))
