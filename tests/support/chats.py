"""Conversations as a program would hold them, put through the readers of real traffic."""

import json
from itertools import count

from tests.support.events import began, ended, priced
from toolwatch import Run, fold
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis.traffic import ModelTraffic

SYSTEM = "You look after the servers of a small shop. Be brief."
LONG_SYSTEM = SYSTEM + " Check before you change anything." * 400
LOG = "".join(f"12:00:{n % 60:02} worker {n} took a job from the queue, and is done.\n" for n in range(1_000))
TOOLS = [{"type": "function", "function": {"name": name, "description": "Use with care."}} for name in ("read", "list")]


class Provider:
    """Counts a token for four characters. If it `caches`, it serves what a prompt shares with the one before."""

    def __init__(self, caches=False):
        self.events = [began()]
        self._caches, self._latest, self._numbers = caches, "", count(1)
        self._traffic = ModelTraffic(self.events.append)

    def ask(self, messages, reply, *, status=200, stop="stop", tools=TOOLS, **settings):
        number, prompt = next(self._numbers), json.dumps([tools, messages])[:-2]
        shared = len(self._latest) if prompt.startswith(self._latest) else _shared_length(prompt, self._latest)
        fresh, cached = len(prompt) // 4, shared // 4 if self._caches and shared > 4_096 else 0
        usage = {"prompt_tokens": fresh, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": cached}}
        answer = {"choices": [{"index": 0, "finish_reason": stop, "message": reply}], "usage": usage}
        body = json.dumps({"model": "gpt-5", "messages": messages, "tools": tools, **settings}).encode()
        for step in (
            HttpStep("request", str(number), number, body, {"api": "chat", "url": "http://127.0.0.1/chat/completions"}),
            HttpStep("response", str(number), number + 0.5, details={"status": status}),
            HttpStep(
                "data", str(number), number + 0.5, json.dumps(answer if status == 200 else {"error": "Busy"}).encode()
            ),
            HttpStep("end", str(number), number + 0.8, details={}),
        ):
            self._traffic.read(step)
        if status == 200:
            self._latest = prompt
            self.events.append(priced(f"request_{number}", (fresh - 0.9 * cached + 100) / 1e6))

    def run(self, over=True, limits=None):
        last = max(event.timestamp or 0 for event in self.events)
        return fold(Run(limits) if limits else Run(), [*self.events, *[ended(last)] * over])


class Chat:
    def __init__(self, provider, task="Why is the shop slow?", system=SYSTEM):
        self.provider, self.system, self.messages = provider, system, [said("user", task)]

    def call(self, tool, result, **arguments):
        """The model asks for a call, whose result the next request will send."""
        id = f"call_{len(self.messages)}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        self.reply({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
        self.messages.append({"role": "tool", "tool_call_id": id, "content": result})

    def answer(self, text="The disk is full.", then=None, **options):
        self.reply(said("assistant", text), **options)
        if then:
            self.messages.append(said("user", then))

    def reply(self, message, **options):
        self.provider.ask([said("system", self.system), *self.messages], message, **options)
        if options.get("status", 200) == 200:
            self.messages.append(message)


def said(role, text):
    return {"role": role, "content": text}


def reads_a_log(provider, steps=8, log=LOG):
    chat = Chat(provider)
    chat.call("read_logs", log)
    for number in range(steps):
        chat.call("check", f"Host {number} is fine.", host=number)
    chat.answer()
    return provider


def tells_the_time(provider, steps=5):
    chat = Chat(provider)
    for number in range(steps):
        chat.system = f"It is 12:{number:02}. {LONG_SYSTEM}"
        chat.call("check", f"Host {number} is fine.", host=number)
    return provider


def goes_in_circles(provider, times=5):
    chat = Chat(provider)
    for _ in range(times):
        chat.call("search", "Error: no such index", query="slow")
    chat.answer("I could not", stop="length")
    return provider


def _shared_length(first, second):
    return next((at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other), len(first))
