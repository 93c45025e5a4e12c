"""How every view words a time, a count, tokens and a cost. `call_words` and `run_words` build on these."""

from toolwatch.core.feed.compositor import GLYPHS
from toolwatch.core.feed.details import ERROR, INTERRUPTED

STATE_GLYPHS = GLYPHS | {INTERRUPTED: GLYPHS[ERROR]}


def clock(seconds: float | None) -> str:
    """`0:42` or `1:02:03`; nothing where the time is unknown."""
    if seconds is None:
        return ""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def duration(seconds: float | None) -> str:
    """`12 ms`, `4.2 s` or, from a minute, the clock."""
    if seconds is None or seconds >= 59.95:
        return clock(None if seconds is None else round(seconds))
    return f"{seconds * 1000:.0f} ms" if seconds < 0.0995 else f"{seconds:.1f} s"


def percent(fraction: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "" if fraction is None else f"{int(fraction * 100 + 1e-9)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tokens(count: int | None) -> str:
    """`850`, `12.4k`, `480k` or `1.2M`"""
    if count is None or count < 1_000:
        return "" if count is None else str(count)
    if count < 999_500:
        return f"{count / 1e3:.1f}k" if count < 99_950 else f"{count / 1e3:.0f}k"
    return f"{count / 1e6:.1f}M"


def cost(usd: float | None, stated: bool = False, whole: bool = True) -> str:
    """`$0.11` as a provider stated it, `~$0.11` for an estimate, and `≥~$0.11` if something is left out."""
    if usd is None:
        return ""
    if 0 < usd < 0.00005 and whole:
        return "<$0.0001"
    marks = ("" if whole else "≥") + ("" if stated else "~")
    return f"{marks}${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"{marks}${usd:.4f}"
