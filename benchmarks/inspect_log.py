"""A `.eval` log shaped like those of a short agent run, which Inspect itself can read."""

import json
import math
import random
import statistics
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import zstandard

__all__ = ["generate"]

_Json = dict[str, Any]

_TIME = "2026-01-05T09:00:00.123456+00:00"
_MODEL = "mockllm/model"
_WORDS = "the test file reads a value from config and returns error when path is missing so we patch it"
_TOOL = {
    "name": "bash",
    "description": "Run a command in the sandbox.",
    "parameters": {
        "type": "object",
        "properties": {"cmd": {"type": "string", "description": "The command."}},
        "required": ["cmd"],
        "additionalProperties": False,
    },
}


def generate(path: Path, samples: int) -> None:
    """Write a log of that many samples, each with one to four tool calls. The bytes are always the same."""
    _write_zip(path, _members(samples))


def _members(count: int) -> Iterator[tuple[str, Any]]:
    spec = {"eval_id": "e1", "run_id": "r1", "created": _TIME, "task": "repair", "task_id": "t1"}
    dataset = {"samples": count, "sample_ids": list(range(1, count + 1))}
    start = {"version": 2, "eval": spec | {"dataset": dataset, "model": _MODEL, "config": {"epochs": 1}}}
    start["plan"] = {"name": "plan", "steps": [{"solver": "generate", "params": {}}]}
    yield "_journal/start.json", start
    summaries = []
    for number in range(1, count + 1):
        sample = _Sample(number).finish()
        summaries.append({key: sample[key] for key in ("id", "epoch", "input", "target", "scores", "uuid")})
        yield f"samples/{number}_epoch_1.json", sample
    marks = [float(summary["scores"]["tests"]["value"] == "C") for summary in summaries]
    reduced = [{"sample_id": number, "value": mark} for number, mark in enumerate(marks, 1)]
    yield "_journal/summaries/1.json", summaries
    yield "summaries.json", summaries
    yield "reductions.json", [{"scorer": "tests", "samples": reduced}]
    yield "header.json", start | {"status": "success", "results": _results(marks)}


def _results(marks: list[float]) -> _Json:
    spread = statistics.stdev(marks) / math.sqrt(len(marks)) if len(marks) > 1 else 0.0
    figures = {"accuracy": statistics.fmean(marks), "stderr": spread}
    metrics = {name: {"name": name, "value": value, "params": {}} for name, value in figures.items()}
    scores = [{"name": "tests", "scorer": "tests", "scored_samples": len(marks), "metrics": metrics}]
    return {"total_samples": len(marks), "completed_samples": len(marks), "scores": scores}


class _Sample:
    def __init__(self, number: int) -> None:
        self._number, self._chance = number, random.Random(number)
        self._messages: list[_Json] = []
        self._pool: list[_Json] = []
        self._events: list[_Json] = []
        self._attachments: dict[str, str] = {}

    def finish(self) -> _Json:
        question = self._text(60)
        first = self._say("user", question, source="input")
        task = {"id": self._number, "input": first["content"], "target": "pass"}
        self._event("sample_init", sample=task, state={"messages": [first], "store": {}, "completed": False})
        self._event("span_begin", id="solvers", type="solvers", name="solvers")
        for _ in range(self._chance.randint(1, 4)):
            self._use_tool()
        output = self._generate()
        changes = [{"op": "add", "path": f"/messages/{i}", "value": m} for i, m in enumerate(self._pool)]
        self._event("state", changes=changes[1:])
        self._event("span_end", id="solvers")
        score = {"value": self._chance.choice("CCI"), "explanation": self._text(15), "history": []}
        self._event("span_begin", id="scorers", type="scorers", name="scorers")
        self._event("score", score=score, scorer="tests", target="pass", intermediate=False)
        self._event("span_end", id="scorers")
        return task | {
            "epoch": 1,
            "input": question,
            "uuid": self._id(),
            "messages": self._messages,
            "output": output | {"choices": [{"message": self._messages[-1], "stop_reason": "stop"}]},
            "scores": {"tests": score},
            "events": self._events,
            "attachments": self._attachments,
            "events_data": {"messages": self._pool[:-1], "calls": self._pool[:-1]},
        }

    def _use_tool(self) -> None:
        call = {"id": self._id(), "function": "bash", "arguments": {"cmd": self._text(6)}, "type": "function"}
        self._generate(tool_calls=[call])
        result = self._text(120)
        self._say("tool", result, tool_call_id=call["id"], function="bash")
        self._event("span_begin", id=call["id"], parent_id="solvers", type="tool", name="bash")
        self._event("tool", **call, result=result, events=[], completed=_TIME, working_time=0.25)
        self._event("span_end", id=call["id"])

    def _generate(self, **fields: Any) -> _Json:
        seen = [[0, len(self._pool)]]
        reply = self._say("assistant", self._text(40), source="generate", model="mockllm", **fields)
        read = 200 * len(self._pool)
        usage = {"input_tokens": read, "output_tokens": 50, "total_tokens": read + 50}
        output = {"model": "mockllm", "choices": [{"message": reply, "stop_reason": "stop"}], "usage": usage}
        call = {"request": {"tools": [_TOOL]}, "response": output, "call_refs": seen, "call_key": "messages"}
        asked = {"input": [], "input_refs": seen, "tools": [_TOOL], "tool_choice": "auto", "config": {}}
        self._event("model", model=_MODEL, **asked, output=output, call=call, completed=_TIME)
        return output

    def _say(self, role: str, text: str, **fields: Any) -> _Json:
        """Events hold a long text by reference, and the conversation holds it in full."""
        key = self._chance.randbytes(16).hex()
        self._attachments[key] = text
        self._messages.append({"id": self._id(), "content": text, "role": role, **fields})
        self._pool.append(self._messages[-1] | {"content": f"attachment://{key}"})
        return self._pool[-1]

    def _event(self, event: str, **fields: Any) -> None:
        timing = {"timestamp": _TIME, "working_start": self._chance.random()}
        self._events.append({"uuid": self._id(), "span_id": "solvers", **timing, "event": event, **fields})

    def _id(self) -> str:
        return self._chance.randbytes(11).hex()

    def _text(self, words: int) -> str:
        return " ".join(self._chance.choices(_WORDS.split(), k=words))


def _write_zip(path: Path, members: Iterable[tuple[str, Any]]) -> None:
    """Zstandard members, which `zipfile` cannot write before Python 3.14. Up to 4 GiB."""
    compressor, entries = zstandard.ZstdCompressor(write_content_size=False), []
    with path.open("wb") as out:
        for name, value in members:
            data = json.dumps(value, separators=(",", ":")).encode()
            packed = compressor.compress(data)
            fields = struct.pack(
                "<5H3IH2x", 63, 0, 93, 0, 33, zlib.crc32(data), len(packed), len(data), len(name)
            )
            entries.append(b"PK\1\2\x3f\3" + fields + struct.pack("<10xI", out.tell()) + name.encode())
            out.write(b"PK\3\4" + fields + name.encode() + packed)
        count, length, start = len(entries), sum(map(len, entries)), out.tell()
        out.writelines(entries)
        if count >= 0xFFFF:
            out.write(struct.pack("<4sQHH8x4Q", b"PK\6\6", 44, 45, 45, count, count, length, start))
            out.write(struct.pack("<4s4xQI", b"PK\6\7", start + length, 1))
        out.write(
            struct.pack("<4s4xHHII2x", b"PK\5\6", min(count, 0xFFFF), min(count, 0xFFFF), length, start)
        )
