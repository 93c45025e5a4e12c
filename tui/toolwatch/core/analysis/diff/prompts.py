"""What each conversation was told, as texts that can be compared."""

from toolwatch.core.analysis.conversation import conversation
from toolwatch.core.analysis.diff.pairs import Transcript
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.last_turn import after_last_turn
from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import MessageFields
from toolwatch.values.text import plain

Said = tuple[str, Call]
"""A message's text, and the request that first sent it."""


class PromptReader:
    """Caches each conversation's first prompt. Each is stored as a change to the last, so rebuilding one is slow."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._whole: dict[str | None, list[MessageFields]] = {}
        for key in sorted(run.conversations, key=lambda key: run.conversations[key].number):
            if (call := run.calls.get(key)) and call.request:
                self._whole[key] = self._messages(call, call.request)

    def texts(self, transcript: Transcript) -> list[Said]:
        """All that the conversation was told, without the model's replies and the tools' results."""
        first, *later = transcript.sent
        said = [(_text(message), first[0]) for message in self._whole.get(first[0].id, ())]
        said = said or [(text, first[0]) for text in self._typed(transcript)]
        for call, request in later:
            said += [(_text(message), call) for message in after_last_turn(request.messages)]
        return [entry for entry in said if entry[0]]

    def _typed(self, transcript: Transcript) -> list[str]:
        """A coding agent's file has no prompts, but it has what the user typed to the main agent."""
        totals = transcript.row.totals
        if totals.number > 1 or self._run.earlier_runs:
            return [transcript.row.task]
        typed = (plain(reply.text).strip() for reply in self._run.replies if reply.user)
        return [transcript.row.task, *(text for text in typed if text != transcript.row.task)]

    def _messages(self, call: Call, request: Request) -> list[MessageFields]:
        if (earlier := self._whole.get(request.previous)) is None:
            return conversation(self._run, call).messages
        messages = list(request.messages)
        for at, source_at, length in request.reused:
            messages[at:at] = earlier[source_at : source_at + length]
        return messages


def _text(message: MessageFields) -> str:
    """A picture or a file is known by its type and size."""
    parts = (part for part in message["parts"] if part["type"] not in ("tool_call", "tool_result"))
    return "\n".join(
        part.get("text") or f"[{part.get('media_type') or part['type']}, {part.get('size')}]" for part in parts
    )
