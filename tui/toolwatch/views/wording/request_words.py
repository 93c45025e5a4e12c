"""How every view words the details of a model request."""

from toolwatch.core.feed.details import DONE
from toolwatch.core.model.call import Call, Request
from toolwatch.protocol.scripted import SCRIPTED_MODEL
from toolwatch.views.wording import call_words, words


def facts(call: Call, request: Request) -> str:
    cached = f" ({request.cached_tokens:,} cached)" if request.cached_tokens else ""
    basis = "as the provider stated" if request.cost_stated else "estimated"
    if request.replayed:
        basis = "from the recording" + (f", which saved {words.cost(request.saved_usd)}" if request.saved_usd else "")
    elif call.name == SCRIPTED_MODEL:
        basis = "at a made-up price"
    known = [
        request.input_tokens is not None and f"{request.input_tokens:,} tokens in{cached}",
        request.output_tokens is not None and f"{request.output_tokens:,} out",
        call.state == DONE and request.input_tokens is None and request.output_tokens is None and "tokens not reported",
        request.cost_usd is not None and f"{call_words.request_cost(request)} {basis}",
        request.unpriced and f"not priced: {request.unpriced}",
        request.truncated and "the reply was cut short",
        request.stop_reason and f"stop reason {request.stop_reason}",
        request.first_token_s is not None and f"first token after {words.duration(request.first_token_s)}",
        request.attempt > 1 and f"attempt {request.attempt}",
        call.failed and not request.refused and request.status and f"status {request.status}",
        request.reply_model not in (None, call.name) and f"answered by {request.reply_model}",
        request.host,
    ]
    return " · ".join(fact for fact in known if isinstance(fact, str))


def retry(request: Request) -> str:
    if request.retried_after_s is not None:
        return f"Tried again after {words.duration(request.retried_after_s)}."
    return "" if request.retry_after_s is None else f"Asked to wait {words.duration(request.retry_after_s)}."


def new_heading(request: Request, is_held: bool) -> str:
    if request.previous is None:
        was_sent = not (is_held or request.refused or request.withdrawn or request.replayed)
        return ("Sent" if was_sent else "Messages") if request.message_count else "What was sent is not known"
    return "New since the previous request" if request.message_count else "Nothing new since the previous request"
