"""Prints expected.json: what the transformers library makes of a prompt with distilgpt2, in f32."""

import json

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "The lighthouse keeper climbed the stairs each evening, and from the top he could see the whole of the bay, where the"
TOKENS = 20
STRIDE = 251

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
prompt = tokenizer(PROMPT).input_ids
tokens: list[int] = []
logits: list[list[float]] = []
with torch.no_grad():
    for _ in range(TOKENS):
        last = model(torch.tensor([prompt + tokens])).logits[0, -1]
        tokens.append(int(last.argmax()))
        logits.append([round(logit, 3) for logit in last[::STRIDE].tolist()])
expected = {
    "prompt": PROMPT,
    "prompt_tokens": prompt,
    "tokens": tokens,
    "text": tokenizer.decode(prompt + tokens),
    "stride": STRIDE,
    "first_logits": logits[0],
    "last_logits": logits[-1],
}
print(json.dumps(expected))
