"""Secrets that their place gives away: assignments, headers and URLs.

No value runs over a quotation mark or ends inside an escape, so replacing one leaves JSON valid.
"""

import binascii
import re
from collections.abc import Iterable, Iterator

from ledger.scanning.escapes import plain_value
from ledger.scanning.hits import MARK
from ledger.scanning.likeness import (
    is_digest_or_uuid,
    is_number,
    is_secret,
    may_be_secret,
    stands_for_a_secret,
)
from ledger.scanning.rules import NOT_ASCII, WORD_START, Found, Match, Rule, where

_GAP = r"(?:[ \t]|\\+t|\x1b\[[0-9;]*[mK])*"
_LINE_GAP = r"(?:\s|\\+[nrt])*"
_QUOTE = r"""\\*["'`]"""
_ASSIGN = rf"{_GAP}(?:{_QUOTE}\]?{_GAP})?(?::=|=>|: ?str ?=|[:=]){_GAP}"
# As in {"name": "API_KEY", "value": "..."} and its YAML form.
_PAIRED = rf"(?:{_QUOTE})?,?{_LINE_GAP}(?:{_QUOTE})?value{_ASSIGN}"
_NAMED = rf"(?:{_ASSIGN}|{_PAIRED})(?:[\[(]?{_LINE_GAP}[bfr]?{_QUOTE})?"
# Also ("API_KEY", "..."), though not for passwords: any list of field names would pass for one.
_IS = rf"(?:{_NAMED}|{_QUOTE}, ?b?{_QUOTE})"

_TOKEN = r"[A-Za-z0-9_+/=.~%:|$!*@-]"
_INNER_BACKSLASH = r"""\\+[^\x00-\x20\x7f-\xff"'`\\nrtbfu]"""
_PASSWORD = rf"""(?:[^\x00-\x20\x7f-\xff"'`\\]|{NOT_ASCII}|{_INNER_BACKSLASH})"""
_USERINFO = rf"""(?:[^\x00-\x20\x7f-\xff"`\\/<>]|{NOT_ASCII})"""
_USER = r"""[^\x00-\x20"'`\\/<>:?#\[]"""
_COOKIES = r"""(?:=\\*"[A-Za-z0-9_+/=.%|-]{8,}\\*"|; |[^\x00-\x20\x7f-\xff"'`\\])+"""

_KEY_NAMES = r"(?i:key(?:_base|-data)?|secret|token|credentials?|auth|_pat)(?:_?[0-9]{1,2})?"
_PASSWORD_NAMES = (
    r"(?i:password|(?:^|[^/])passwd|passphrase|[_;]pwd"
    r"|(?:admin|auth|db|ftp|mail|mongo|mysql|pg|postgres|proxy|redis|root|smtp|ssh|user)_?pass)"
)
_QUERY_NAMES = (
    r"(?i:(?:[a-z]+[_-])*(?:(?:api|access|auth)?(?:key|token)|secret|signature)|sig|auth|jwt|code|sessionid)"
)

_NAME = re.compile(rb"[A-Za-z0-9_-]*\Z")
_SURELY_SECRET = re.compile(
    rb"(?i:secret|(?:api|access|account|admin|app|auth|client|encryption|license|master|private|service"
    rb"|session_?signing|signing|subscription)[_-]?key|(?:access|api|auth|bearer|bot|private|refresh|security"
    rb"|session)[_-]?token)|_KEY|TOKEN|_PAT"
)
_NOT_SECRET = re.compile(
    rb"(?i)(?:^key$|(?:pub|public|publishable|cache|idempotency|dedupe?|partition|primary|sort|object|s3|host"
    rb"|gpg|site|verify|verifying|page|next|continuation|pagination|cursor|sync|client_?request)"
    rb"[_-]?(?:key|token)$)"
)
_CODE = re.compile(rb"[A-Za-z_*][\w.]*(?:[(\[]|->)|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|[~.]*/[a-z]+/|[(\[{]")
_PASSWORD_MIX = re.compile(rb"[0-9!@#$%^&*+?]")
_DOTTED_WORDS = re.compile(rb"[a-z_]+[0-9]{0,2}(?:\.[a-z_]+)+")
_NAMES_A_SECRET = re.compile(rb"[A-Z_]+|(?i:[a-z_.-]*(?:password|token|key)(?:[_-]?here)?)")
_PORT = re.compile(rb"[0-9]{2,5}[?#',;|)]")
# A string can end in "password:", and then its closing quote looks like the opening one of a value.
_AFTER_STRING = re.compile(rb"[,:\]}](?:[-+0-9.eE,:\[\]{}]|true|false|null)*")
_END_OF_BARE = re.compile(rb"[,;&)\]}]+(?:[A-Za-z_ ]+=.*)?\Z")


def _name_ending(text: bytes, end: int) -> bytes:
    match = _NAME.search(text, max(end - 40, 0), end)
    return match[0] if match else b""


def _assigned_keys(text: bytes, matches: Iterable[Match]) -> Iterator[Found]:
    """Hex and UUIDs count only under a name that leaves no doubt, since some providers issue such keys."""
    for match in matches:
        name, value = _name_ending(text, match.span(1)[1]), plain_value(match[2])
        is_sure = _SURELY_SECRET.search(name)
        if _NOT_SECRET.search(name) or (is_digest_or_uuid(value) and not is_sure):
            continue
        start, end = match.span(2)
        if (is_secret(value) or (is_sure and may_be_secret(value))) and text[end : end + 1] != b"(":
            yield Found(start, end, value)


def _assigned_passwords(text: bytes, matches: Iterable[Match]) -> Iterator[Found]:
    for match in matches:
        start, end = match.span(1)
        bare = text[start - 1] not in b"\"'`"
        if bare and (rest := _END_OF_BARE.search(text, max(start, end - 256), end)):
            end = rest.start()
        value = plain_value(text[start:end])
        if bare:
            is_hit = _is_password(value) and not _CODE.match(value) and not _is_json(text, start)
        else:
            is_hit = (_is_password(value) or _is_passphrase(value)) and not _AFTER_STRING.fullmatch(value)
        if is_hit:
            yield Found(start, end, value)


def _is_json(text: bytes, start: int) -> bool:
    """After a quoted name, what has no quotes of its own is a number, a literal or code."""
    return text[max(start - 16, 0) : start].rstrip(b" \t").removesuffix(b":").rstrip().endswith(b'"')


def _is_password(value: bytes) -> bool:
    if len(value) < 8 or stands_for_a_secret(value) or is_number(value):
        return False
    if _DOTTED_WORDS.fullmatch(value):
        return False
    return bool(_PASSWORD_MIX.search(value)) or is_secret(value, 12)


def _is_passphrase(value: bytes) -> bool:
    return len(value) >= 12 and not is_number(value) and not _CODE.match(value) and _is_bearer(value)


def _is_url_password(value: bytes) -> bool:
    return not stands_for_a_secret(value) and not _PORT.match(value)


def _is_bearer(value: bytes) -> bool:
    return not stands_for_a_secret(value) and not _NAMES_A_SECRET.fullmatch(value)


def _is_authorization(value: bytes) -> bool:
    return (
        (is_secret(value, 8) and not _DOTTED_WORDS.fullmatch(value))
        or _is_password(value)
        or _is_basic(value)
    )


def _is_basic(value: bytes) -> bool:
    try:
        _, colon, password = binascii.a2b_base64(value, strict_mode=True).partition(b":")
    except binascii.Error:
        return False
    return bool(colon) and password.isascii()


def _has_session(cookies: bytes) -> bool:
    values = (pair.split(b"=", 1)[-1].strip(b'\\" ') for pair in cookies.split(b";"))
    return any(is_secret(value, 10) and not _CODE.match(value) for value in values)


def _is_encoded(value: bytes) -> bool:
    return is_secret(value, 12)


_RULES = (
    Rule(
        "authorization-header",
        rf"(?i:authorization){_IS}(?:(?:[A-Za-z-]{{3,12}}|AWS4-[A-Z0-9-]+) +)?({_TOKEN}{{8,}})",
        where(_is_authorization),
    ),
    Rule(
        "authorization-header", rf"(?i:authorization){_IS}(?i:bearer) +({_TOKEN}{{12,}})", where(_is_bearer)
    ),
    Rule("authorization-header", rf"{WORD_START}[Bb]earer +({_TOKEN}{{16,}})", where(is_secret)),
    Rule(
        "api-key-header",
        rf"(?i:x-(?:[a-z]+-)?(?:api-?key|auth-key|token)){_IS}({_TOKEN}{{8,}})",
        where(_is_authorization),
    ),
    Rule("cookie-header", rf"(?i:cookie){_IS}([A-Za-z0-9_.-]+={_COOKIES})", where(_has_session)),
    Rule("url-password", rf"://(?:{_USER}|{MARK})*:({_USERINFO}+)@[A-Za-z0-9\[$]", where(_is_url_password)),
    Rule("url-token", rf"://({_USER}{{16,}}):?(?:x-oauth-basic)?@[A-Za-z0-9]", where(is_secret)),
    Rule("url-token", rf"(?:[?&]|&amp;){_QUERY_NAMES}=({_TOKEN}{{12,}})", where(_is_encoded)),
    Rule(
        "password",
        rf"""curl [^\n"|;]*?(?:-u|--user) ?(?:{_QUOTE})?{_USER}+:({_PASSWORD}+)""",
        where(_is_password),
    ),
    Rule(
        "password",
        rf"(?:{_PASSWORD_NAMES}{_NAMED}|--password +(?:{_QUOTE})?)({_PASSWORD}{{8,}})",
        _assigned_passwords,
    ),
    Rule("assigned-secret", rf"({_KEY_NAMES})(?:{_IS}|>)({_TOKEN}{{16,}})", _assigned_keys),
    Rule("assigned-secret", rf"--[a-z-]*({_KEY_NAMES}) +(?:{_QUOTE})?({_TOKEN}{{16,}})", _assigned_keys),
    Rule("assigned-secret", rf"(secret_access_key|_API_KEY|_TOKEN) +({_TOKEN}{{16,}})", _assigned_keys),
)
CREDENTIAL_RULES = tuple(rule._replace(nests=True) for rule in _RULES)
CONTEXT_RULES = frozenset(rule.name for rule in _RULES)
"""Those that know a secret by what stands around it, not by its shape."""
