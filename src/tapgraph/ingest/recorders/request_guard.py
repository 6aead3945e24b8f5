"""Decides which requests of a web app reach its server, and which blocked ones invalidate a step."""

from collections import Counter
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from tapgraph.ingest.recorders import graphql
from tapgraph.ingest.recorders.device import UNRESTRICTED, BlockedRequest, RequestPolicy
from tapgraph.ingest.recorders.sign_in import Form, SignInMatcher
from tapgraph.ingest.recorders.web_request import WEBSOCKET, WebRequest

_MIN_TRACED_TEXT_LENGTH = 4  # a shorter typed text occurs in a body by chance


class Decision(Enum):
    SEND = auto()
    SEND_SIGN_IN = auto()  # the caller reports its response with `note_sign_in`
    ABORT = auto()
    STUB = auto()  # the page gets an empty response, so that it neither retries nor waits
    REQUEST_QUERY_TEXT = auto()  # the page is told that its persisted query is unknown


class _Exemption(Enum):
    """Which writes a document may send before it gets input, besides exact repeats of those of exempt loads."""

    NONE = auto()
    KNOWN_ENDPOINTS = auto()  # Back to an exempt page, whose requests may have a new nonce
    FULL = auto()  # the start page, or the page after a sign-in or an allowed control


class _BlockedEntry(NamedTuple):
    request: WebRequest
    blurred_text: str | None  # the typed text that caused it
    is_page_load: bool


class RequestGuard:
    """An exempt page load may send its own requests until it gets input. Any other write may be an input's effect."""

    def __init__(self) -> None:
        self._own_signatures: set[str | None] = set()  # of the writes that exempt page loads sent
        self._own_endpoints: set[str] = set()
        self._blocked_signatures: set[str | None] = set()
        self.reset_run()

    def reset_run(self) -> None:
        """The browser has no page, cookies or storage."""
        self._policy, self._sign_in = UNRESTRICTED, SignInMatcher()
        self._form: Form | None = None
        self._typed_texts: list[str] = []
        self._blocked: list[_BlockedEntry] = []
        self._blurred_text: str | None = None
        self._is_loading, self._exemption = True, _Exemption.FULL
        self._exempt_page_urls: set[str] = set()
        self._removal_url: str | None = None

    def begin_step(self, page_url: str, removal_url: str | None) -> None:
        """`removal_url` is the URL of the link that the step taps, if that link may remove an item."""
        if self._is_exempt_load:
            self._exempt_page_urls.add(page_url)
        self._removal_url = removal_url

    def begin_input(self, policy: RequestPolicy, form: Form | None = None, blurred_text: str | None = None) -> None:
        """`blurred_text` is the text of the field that is losing the focus, if that is all that the input does."""
        self._policy, self._form, self._blurred_text, self._is_loading = policy, form, blurred_text, False
        self._exemption = _Exemption.FULL if policy.allows_writes else _Exemption.NONE

    def set_policy(self, policy: RequestPolicy) -> None:
        """For an action that is not input, such as a scroll."""
        self._policy, self._form = policy, None

    def note_typing(self, text: str) -> None:
        if len(text) >= _MIN_TRACED_TEXT_LENGTH and not self._policy.allows_writes:
            self._typed_texts.append(text)

    def note_back_navigation(self, target_url: str) -> None:
        if self._exemption is _Exemption.NONE and target_url in self._exempt_page_urls:
            self._exemption = _Exemption.KNOWN_ENDPOINTS

    def note_new_document(self) -> None:
        self._is_loading, self._form = True, None

    def note_sign_in(self) -> None:
        """A single-page app now loads its first page, as a new document would."""
        self._is_loading = True

    @property
    def has_blocked_requests(self) -> bool:
        return bool(self._blocked)

    @property
    def has_blocked_blur(self) -> bool:
        return any(entry.blurred_text is not None for entry in self._blocked)

    @property
    def _is_exempt_load(self) -> bool:
        return self._is_loading and self._exemption is _Exemption.FULL

    def decide_request(self, request: WebRequest) -> Decision:
        # A client that was asked for the text of a persisted query has sent it, and is judged by that.
        if hashes := set(graphql.list_persisted_hashes(request.payload, with_text=True)):
            self._blocked = [entry for entry in self._blocked if hashes.isdisjoint(_list_bare_hashes(entry.request))]
        if request.is_read and not request.is_destructive and request.url != self._removal_url:
            return Decision.SEND
        if self._is_loading and (self._policy.allows_writes or self._may_send_on_load(request)):
            if self._is_exempt_load:
                self._own_signatures.add(request.signature)
                self._own_endpoints.add(request.endpoint)
            return Decision.SEND
        if self._policy.allows_writes:
            return Decision.SEND
        if self._form and self._sign_in.match_request(request, self._form, self._policy.credentials):
            self._typed_texts.clear()
            self._exemption = _Exemption.FULL
            return Decision.SEND_SIGN_IN
        if request.signature and request.is_plain_post and request.signature in self._own_signatures:
            return Decision.SEND  # such as a poll; loading the page again would send it too
        if request.is_telemetry:
            return Decision.STUB
        self._blocked.append(_BlockedEntry(request, self._blurred_text, self._is_loading))
        if _list_bare_hashes(request):
            return Decision.REQUEST_QUERY_TEXT
        self._blocked_signatures.add(request.signature)
        may_stub = request.is_plain_post or self._is_loading  # an error handler could change the loading page
        return Decision.STUB if may_stub and request.resource_type != "Document" else Decision.ABORT

    def take_blocked_requests(
        self,
        *,
        has_navigated: bool,
        is_link: bool,
        is_stub_read: bool,
        background_urls: Collection[str],
        unawaited_urls: Collection[str],
    ) -> list[BlockedRequest]:
        """Returns the requests blocked since the last call, without those that cannot have changed the step's outcome.

        `is_stub_read` says that the page read the body of a stub response. `background_urls` were requested by timers
        that the step did not start. The current document has no handler for the responses of `unawaited_urls`.
        """
        background_counts, results = Counter(background_urls), []
        for request, typed_text, is_page_load in self._blocked:
            if background_counts[request.url] > 0:
                background_counts[request.url] -= 1
                if (typed_text := self._find_typed_text(request)) is None:
                    continue
            elif is_page_load:
                if _is_response_unused(request, is_stub_read, unawaited_urls):
                    continue
            elif typed_text is None and self._may_be_analytics(request, has_navigated, is_link, is_stub_read):
                continue
            results.append(BlockedRequest(request.description, typed_text))
        self._blocked = []
        return results

    def _may_send_on_load(self, request: WebRequest) -> bool:
        """Whether a page that has had no input may send `request`, which could complete an earlier input's write."""
        if request.is_read and request.resource_type != "Document":  # a GET with a destructive name
            return self._is_exempt_load or request.signature in self._own_signatures
        if request.is_destructive or request.effective_method == "DELETE" or request.resource_type == "Ping":
            return False
        if request.signature and request.signature in self._own_signatures:
            return True
        if request.signature in self._blocked_signatures - self._own_signatures or self._find_typed_text(request):
            return False
        is_known_endpoint = self._exemption is _Exemption.KNOWN_ENDPOINTS and request.endpoint in self._own_endpoints
        return self._is_exempt_load or is_known_endpoint

    def _may_be_analytics(self, request: WebRequest, has_navigated: bool, is_link: bool, is_stub_read: bool) -> bool:
        if not request.is_plain_post or request.resource_type in ("Document", WEBSOCKET) or _list_bare_hashes(request):
            return False
        is_beacon = request.resource_type == "Ping"
        if is_stub_read and not is_beacon:
            return False
        is_incidental = is_beacon or is_link or request.endpoint in self._own_endpoints
        return request.has_common_telemetry_path or (has_navigated and is_incidental)

    def _find_typed_text(self, request: WebRequest) -> str | None:
        return next(filter(request.contains_text, reversed(self._typed_texts)), None)


def _is_response_unused(request: WebRequest, is_stub_read: bool, unawaited_urls: Collection[str]) -> bool:
    """Whether a page shows the same with and without the response to a blocked request of its load."""
    if request.resource_type == "Ping":
        return True
    if is_stub_read or request.resource_type in ("Document", WEBSOCKET):
        return False
    return request.url in unawaited_urls or (request.is_plain_post and request.has_common_telemetry_path)


def _list_bare_hashes(request: WebRequest) -> list[str]:
    return graphql.list_persisted_hashes(request.payload, with_text=False)
