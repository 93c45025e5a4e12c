"""What the Telegram message says of a run."""

from toolwatch.core.feed.compositor import status_line
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.run import Run
from toolwatch.values.text import keep_ends, one_line
from toolwatch.views.wording import run_words, words

_LIMIT = 4096
_ERROR_CHARS = 500


def message_text(run: Run, config: StreamingConfig) -> str:
    """The line or the feed; at the end, the outcome and the answer, below as much of the feed as still fits."""
    ending = _cut("\n\n".join(filter(None, (_outcome(run), run.answer)))) if run.over else ""
    if config.progress_style == "feed":
        feed = _feed(run, config, _LIMIT - _length(ending) - 2)
        text = "\n\n".join(filter(None, (feed, ending)))
    else:
        thinking = run.running_requests and not run.counts[RUNNING]
        text = ending or (_cut(status_line(run.latest_tool)) if run.latest_tool and not thinking else "")
    return text or "🤔 Thinking..."


def _outcome(run: Run) -> str:
    state, ending = run_words.ending(run)
    more = filter(None, [run_words.group_counts(run), run_words.usage_brief(run.usage)])
    headline = " · ".join([f"{words.STATE_GLYPHS[state]} {ending}", *run_words.counts(run).values(), *more])
    return f"{headline}\n{keep_ends(one_line(run.error or ''), _ERROR_CHARS)}".rstrip()


def _feed(run: Run, config: StreamingConfig, room: int) -> str:
    """The newest lines that fit."""
    most = min(config.progress_max_lines or _LIMIT, _LIMIT // 2)
    kept = []
    for line in reversed(run.render(max_lines=most, max_line_chars=config.progress_max_line_chars).split("\n")):
        line = _cut(line, _LIMIT - 3)
        if (room := room - _length(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join(reversed(kept))


def _length(text: str) -> int:
    """Telegram measures text in UTF-16 units, where most emoji are two."""
    return len(text.encode("utf-16-le")) // 2


def _cut(text: str, limit: int = _LIMIT) -> str:
    if _length(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore") + "…"
