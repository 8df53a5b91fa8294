"""Shows that google/flan-t5-small writes the same text after `accelerate`."""

from typing import Any

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import foothill.torch

NAME = "google/flan-t5-small"
PROMPTS = ["Translate to German: The house is wonderful.", "Write a sentence about mountains."]

tokenizer: Any = AutoTokenizer.from_pretrained(NAME)
model: Any = AutoModelForSeq2SeqLM.from_pretrained(NAME)


def generate() -> list[str]:
    tokens = model.generate(
        **tokenizer(PROMPTS, padding=True, return_tensors="pt"), max_new_tokens=30
    )
    return list(tokenizer.batch_decode(tokens, skip_special_tokens=True))


before = generate()
swapped = foothill.torch.accelerate(model)
after = generate()

print(f"Swapped {len(swapped)} blocks", *after, sep="\n")
if after != before:
    raise SystemExit(f"The text was: {before}")
