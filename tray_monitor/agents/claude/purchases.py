"""What one of Claude Code's requests bought, from the `usage` that the API answered with."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from tray_monitor.agents.claude.row import Bill, Iteration, Tokens
from tray_monitor.core.records import Response, Terms, Usage

_PROVIDERS = {"msg_bdrk_": "aws", "msg_vrtx_": "google"}  # By how a message id begins.
_STANDARD = (None, "", "standard", "default", "auto")
_ANYWHERE = (None, "", "global", "not_available")
_ADVISOR = "advisor_message"
_ATTEMPT, _FALLBACK = "message", "fallback_message"


def responses_of(
    bill: Bill, key: str, id: str, model: str | None, at_us: int, *, copied: bool = False, partial: bool = False
) -> list[Response]:
    """The response itself, then whatever else ran for it. `id` is the message's, and `key` tells it from all others."""
    terms = _terms(_PROVIDERS.get(id[:9]), bill.speed, bill.service_tier, bill.inference_geo, partial)
    usage, for_an_hour = _usage(bill)
    searches = bill.server_tool_use.web_search_requests if bill.server_tool_use else 0
    own = Response(key, at_us, model, usage, False, copied, terms, for_an_hour, searches, None if key == id else id)
    return list(_with_iterations(own, bill, bill.iterations)) if bill.iterations else [own]


def _with_iterations(own: Response, bill: Bill, iterations: list[Iteration]) -> Iterator[Response]:
    """The top-level counts are the sum of the answering model's attempts, and leave out every other iteration."""
    fallback = next((each for each in iterations if each.type == _FALLBACK), None)
    if fallback and fallback.model:
        own = replace(own, model=fallback.model)
    attempts = [each for each in iterations if each.type in (_ATTEMPT, _FALLBACK)]
    declined = [each for each in attempts if fallback and each.model and each.model != own.model]
    splits = [each.cache_creation for each in attempts if each not in declined]
    if len(splits) > 1 and all(splits):  # The top-level split may be the first attempt's alone.
        for_an_hour = sum(each.ephemeral_1h_input_tokens for each in splits if each)
        own = replace(own, cache_write_1h=min(for_an_hour, own.usage.cache_write or 0))
    # An attempt that was declined before any output is billed only for some reasons, which the counts do not give.
    is_doubtful = any(not each.output_tokens for each in declined)
    yield replace(own, terms=replace(own.terms, partial=True)) if is_doubtful else own
    for number, each in enumerate(iterations):
        is_billed_apart = bool(each.output_tokens) if each in declined else each.type not in (_ATTEMPT, _FALLBACK, None)
        if is_billed_apart:
            terms, model = own.terms, each.model or own.model
            if each.type == _ADVISOR:  # Fast mode is for the conversation's own model.
                terms, model = replace(terms, tier=_tier(None, bill.service_tier)), each.model
            usage, for_an_hour = _usage(each)
            yield Response(f"{own.id}/{number}", own.at_us, model, usage, False, own.copied, terms, for_an_hour)


def _usage(tokens: Tokens) -> tuple[Usage, int]:
    """With how much of it was written to the one-hour cache."""
    written, for_an_hour = tokens.cache_creation_input_tokens, 0
    if split := tokens.cache_creation:
        for_an_hour = split.ephemeral_1h_input_tokens
        if (both := for_an_hour + split.ephemeral_5m_input_tokens) > (written or 0):
            written = both
    return Usage(tokens.input_tokens, written, tokens.cache_read_input_tokens, tokens.output_tokens), for_an_hour


@lru_cache(maxsize=64)
def _terms(provider: str | None, speed: str | None, tier: str | None, region: str | None, partial: bool) -> Terms:
    return Terms(provider, _tier(speed, tier), None if region in _ANYWHERE else region, partial)


def _tier(speed: str | None, service_tier: str | None) -> str | None:
    return next((each for each in (speed, service_tier) if each not in _STANDARD), None)
