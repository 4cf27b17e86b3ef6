"""Fits the reader on model-written templates:  python -m evolvenav_training.reader"""

from random import Random

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from evolvenav_model.checkpoints.checkpoint import write_tensors
from evolvenav_model.reading.reader import INTENTS, WEIGHTS, Encoded, Reader, encode
from evolvenav_training.reader.texts import LabelledText, labelled_texts
from evolvenav_world.instructions.gist import WITH_A_GOAL
from evolvenav_world.instructions.needs import NEEDS
from evolvenav_world.progress import progress_bar

BATCH_TEXTS, EPOCHS, LEARNING_RATE, WEIGHT_DECAY = 64, 8, 4e-3, 0.1
UNLABELLED = -100


def loss(reader: Reader, texts: list[LabelledText], encoded: list[Encoded]) -> Tensor:
    lengths = torch.tensor([len(each.starts) for each in encoded])
    reading = reader(pad_sequence([each.states for each in encoded], batch_first=True), lengths)
    intents = torch.tensor([INTENTS.index(text.intent) for text in texts])
    needs = torch.tensor([list(NEEDS).index(text.need) if text.need else UNLABELLED for text in texts])
    kept, weights = torch.zeros_like(reading.kept), torch.zeros_like(reading.kept)
    for row, (text, each) in enumerate(zip(texts, encoded, strict=True)):
        kept[row, : len(each.starts)] = torch.tensor([start in text.kept for start in each.starts])
        weights[row, : len(each.starts)] = text.intent in WITH_A_GOAL
    return (
        cross_entropy(reading.intents, intents, label_smoothing=0.02, reduction="sum")
        + cross_entropy(reading.needs, needs, ignore_index=UNLABELLED, reduction="sum")
        + binary_cross_entropy_with_logits(reading.kept, kept, weights, reduction="sum") / 2
    ) / len(texts)


def main() -> None:
    rng = Random(0)
    torch.manual_seed(0)
    texts = sorted(labelled_texts(rng), key=lambda each: len(each.text))
    starts = range(0, len(texts), BATCH_TEXTS)
    reader = Reader()
    optimizer = torch.optim.AdamW(reader.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, EPOCHS * len(starts), pct_start=0.1)
    with progress_bar() as progress:
        encoded = [
            each
            for start in progress.track(starts, description="encoding")
            for each in encode([each.text for each in texts[start : start + BATCH_TEXTS]])
        ]
        for _ in progress.track(range(EPOCHS), description="fitting"):
            order = sorted(range(len(texts)), key=lambda n: len(encoded[n].starts) + rng.uniform(0, 6))
            for start in rng.sample(starts, len(starts)):
                batch = order[start : start + BATCH_TEXTS]
                optimizer.zero_grad()
                loss(reader, [texts[n] for n in batch], [encoded[n] for n in batch]).backward()
                optimizer.step()
                schedule.step()
    write_tensors(WEIGHTS, {name: weight.half() for name, weight in reader.state_dict().items()})
    print(f"Wrote {WEIGHTS}, from {len(texts):,} texts")


if __name__ == "__main__":
    main()
