"""As much of `llama-server` as the built-in engine uses, for a model in Transformers' format.

`transformers serve` takes no key, and would load whatever model a caller named.
"""

import json
import os
import secrets
import sys
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pensieve.core.errors import first_line
from pensieve.core.paths import HOST

Chat = Callable[[dict[str, Any]], str]


def _load(folder: str) -> Chat:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if not tokenizer.chat_template:
        raise SystemExit("Error: it is no chat model, since it has no chat template.")
    model = AutoModelForCausalLM.from_pretrained(
        folder,
        # Most CPUs are far slower at 16 bits.
        dtype="auto" if device else torch.float32,
        trust_remote_code=False,
        use_safetensors=True,
    ).to(device or "cpu")

    def chat(request: dict[str, Any]) -> str:
        given = tokenizer.apply_chat_template(
            request["messages"],
            add_generation_prompt=True,
            return_tensors="pt",
            return_dict=True,
            **request["chat_template_kwargs"],
        ).to(model.device)
        (tokens,) = model.generate(
            **given,
            max_new_tokens=request["max_tokens"],
            repetition_penalty=request["repeat_penalty"],
            do_sample=False,
        )
        return str(
            tokenizer.decode(tokens[given["input_ids"].shape[1] :], skip_special_tokens=True)
        )

    return chat


def _serve(chat: Chat, port: int, key: str) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self._send(HTTPStatus.OK if self.path == "/health" else HTTPStatus.NOT_FOUND, {})

        def do_POST(self) -> None:
            given = self.headers.get("Authorization", "").encode()
            if not secrets.compare_digest(given, f"Bearer {key}".encode()):
                return self._send(HTTPStatus.UNAUTHORIZED, {})
            try:
                text = chat(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            except Exception as error:
                return self._send(HTTPStatus.INTERNAL_SERVER_ERROR, {"error": first_line(error)})
            return self._send(HTTPStatus.OK, {"choices": [{"message": {"content": text}}]})

        def _send(self, status: HTTPStatus, body: object) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    ThreadingHTTPServer((HOST, port), Handler).serve_forever()


if __name__ == "__main__":
    _serve(_load(sys.argv[1]), int(sys.argv[2]), os.environ["LLAMA_API_KEY"])
