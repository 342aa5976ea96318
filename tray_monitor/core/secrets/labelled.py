"""Secrets that a name gives away: in assignments, headers, markup, long options and sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from tray_monitor.core.secrets.names import Kind, Name, names_in
from tray_monitor.core.secrets.values import Look, Span, Value, is_participle, is_prose, look_of, value_at

# What can stand between a name and its value. The first that fits counts.
_LINK = re.compile(
    r"""
    (?: \\{0,3}["'`]\]? | \[\] | \*\* | [\]】」] | [ ]?\([^()"']{1,20}\)(?=[ ]?[:=はは은는]) )?
    (?: (?P<half_masked> (?:[ ][:=]•••|:[ ]•••[ ]=)[ ](?=["']) | :•••[ ] )  # 0.1.0 masked part of := or => or :**
      | (?P<field> [\s,]{1,40}(?:-\s)?["']?(?i:value|content)["']?[ ]?[=:]\s*+ )
      | (?P<compared> \s*+[!=]==?\s*+ )
      | (?P<assigned> (?::[ ]?[A-Za-z]{3,9}[ ](?==[ ]))? \s*+(?:=>|[:?+]?=)(?:(?<=\s=)\s*+|\s*+(?![A-Z_]+=)) )
      | (?P<fallback> :-(?=[^}]{1,80}\}) | [ ]?(?:\|\||\?\?)[ ]?(?=["']) )  # ${NAME:-X}, env.NAME || "X"
      | (?P<colon> \s*+(?::(?!:|//)|->|→|⇒)(?:\*\*)?\s*+(?:[|>][-+]?\s++)? )
      | (?P<element> (?:[ ][\w:]{1,20}="[^"<>]{0,40}")*+>\s*+(?:<!\[CDATA\[)?(?=[^<]{1,200}(?:</|…|\]\]>)) )
      | (?P<argument> (?:(?<=["']),\s*+|\()(?=\\?["']) )
      | (?P<copula> (?:[ ](?:for|of|on|to)(?:[ ][\w.@'-]{1,30}){1,3}?)?(?:[ ](?:is|was)(?:[ ]now)?:?|:)\s++ )
      | (?P<particle> [ ]?(?:は|を|が|には?|って|として|[은는을를이가]|으?로)[、,:]?\s*+ )
      | (?P<space> (?:[ ](?:to|as|be|[-|]))?\s++(?:\\\s++)? | (?<![ -~])(?=[!-~「『]) | (?=[「『]) ) )
    """,
    re.VERBOSE | re.ASCII,
)
# Code goes on where a value could stand: `if not token: raise Error`, `token = await load()`.
_STATEMENT = re.compile(r"(?:await|const|def|import|lambda|raise|return|throw|yield) [^ ,]|new [A-Z]\w*\(")
_SCHEME = re.compile(
    r"(?i:bearer|basic|token|bot|digest|negotiate|ntlm|oauth|api-?key|key|ssws|splunk|jwt|dpop|sharedkey|AWS4-[\w-]+) +"
)
_WITH_UNKNOWN_SCHEME = re.compile(r"[A-Z][A-Za-z-]{1,24} (?!http|-)[\w+/=.~:-]{8,}", re.ASCII)
_FIELDS = re.compile(r"""(?:[\w.%•-]++=(?:"[^"\s;,]++"|[^\s;,"']*+)(?:[;,] ?(?=[\w.%-]++[=…]))?)++""", re.ASCII)
_PHRASE = re.compile(r"[^\W_][\w-]*+(?: [^\W_][\w-]*+(?![=:])){1,23}")
_NEXT_WORD = re.compile(r" ([A-Za-z][A-Za-z0-9-]*+)(?=[ ,;]|\.?$)(?! [-=])")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SMALL_NUMBER = re.compile(r"\d{1,4}[kKM]?|\d{1,3}(?:[,_]\d{3})+|v?\d+(?:\.\d+)+")
_TERM = re.compile(r"(?i:(?:sha|md|utf|base|aes|rsa|[hre]s|oauth|argon|pbkdf|ed|ipv|[vsx])-?\d+[a-z]{0,2}|2fa|#\d+)")
_COUNTER = re.compile(r" ?(?:[文桁回個件日分秒時万자글개회일분초번]|char|digit|byte|bit|day|hour|min|time)")
# Commands and files in which a bare space parts a name from its value.
_SETTER = re.compile(
    r"(?:\b(?:set|setx|setenv|ENV|config)(?: [-/]\S+){0,2}|\b(?:login|user|username) \S+)\s+(?:\S+:)?$"
)
# "The password is X", or "change it to X". Before anything else, a word such as "bcrypt" is the sentence's own.
_STATEMENT_END = re.compile(r" ?(?:$|[。.,]|です|だ|に[変設し]|입니|이[에야다]|예요|야|임|으?로 [변설])")
_VALUE_FIRST = re.compile(r"(?<![!-~])([!-~]{4,80}+)(?: is (?:my|the|our) pass| ?がパスワード| ?[이가] 비밀번호)")
_OPTION = re.compile(r"--.*|-[A-Za-z]+|-[a-z]{2}[a-z_.-]*")
_USER_BEFORE_PASSWORD = re.compile(
    r"(?i:log ?in|sign in|credentials?|creds|account)(?: with| as| are|:) `?[\w@.•-]{1,60}+`? ?/ ?", re.ASCII
)
_MIXED = re.compile(r"(?=.*\d).*[A-Za-z]{2}")
_DIGIT = re.compile(r"\d")
_USER = re.compile(r"(?i:user|login|\bid\b|ユーザ|아이디|계정)")
_HASH_OR_KEY = re.compile(
    r"(?<![\w/.-])(?<!commit )(?<!sha256:)(?![0-9a-f]{40}\b)(?:[0-9a-fA-F]{24,}|(?=[a-z]*\d[a-z]+\d)[0-9a-z]{16,})\b",
    re.ASCII,
)
_NEARBY_CHARACTERS = 30
# Letters and digits as people mix them in a password. Not a file, an identifier with underscores, or a ticket's number.
_MADE_UP_WORD = re.compile(
    r"(?<![\w/\\.@#$=:-])(?=[A-Za-z!@#$%^&*]*+\d)(?=[\d!@#$%^&*]*+[A-Za-z])(?![0-9a-f]{7,}\b)"
    r"[A-Za-z\d][A-Za-z\d!@#$%^&*]{7,63}+(?![\w/\\(=-]|\.\w)",
    re.ASCII,
)
_SENTENCE_CHARACTERS = 50
_CONNECTION_CALL = re.compile(
    r"""(?:getConnection|mysqli?_connect)\([^(),]{1,200}, ?[^(),]{1,60}, ?("[^"]{1,80}"|'[^']{1,80}')"""
)


def find(text: str) -> Iterator[Span]:
    names = sorted(names_in(text), key=lambda name: name.end)
    masked_to = 0
    for name in names:
        if name.end >= masked_to and (span := _value_of(name, text)):
            masked_to = span[1]
            yield span
    yield from _keys_near(names, text)
    yield from _passwords_near(names, text)
    yield from (call.span(1) for call in _CONNECTION_CALL.finditer(text))
    for statement in _VALUE_FIRST.finditer(text) if names else ():
        if (value := value_at(text, statement.start())) and look_of(value) >= Look.ODD:
            yield statement.span(1)
    for user in _USER_BEFORE_PASSWORD.finditer(text) if "/" in text else ():
        if (value := value_at(text, user.end())) and look_of(value) >= Look.ODD and _DIGIT.search(value.text):
            yield value.span


def _value_of(name: Name, text: str) -> Span | None:
    link = _LINK.match(text, name.end)
    if link is None or _is_code(name, link, text):
        return None
    how, position = _how_linked(name, link, text), link.end()
    is_header = name.text.lower().endswith("authorization")
    if scheme := _SCHEME.match(text, position):
        position = scheme.end()
    elif is_header and how == "colon" and (credentials := _WITH_UNKNOWN_SCHEME.match(text, position)):
        return credentials.span()
    if (is_header or name.kind is Kind.COOKIE) and (fields := _FIELDS.match(text, position)) and how != "space":
        return fields.span()
    value = value_at(text, position)
    if value is None or (how == "option" and value.text.startswith("-") and not value.quoted):
        return None
    return (position, _end_of(name, how, value, text)) if _is_secret(name, how, value, text) else None


def _is_code(name: Name, link: re.Match[str], text: str) -> bool:
    """Whether a function's body or a statement follows the name. A passphrase can begin with any word."""
    is_function = text.endswith("def ", 0, name.start) and link[0].startswith("(")
    return is_function or (name.kind is not Kind.PHRASE and _STATEMENT.match(text, link.end()) is not None)


def _end_of(name: Name, how: str, value: Value, text: str) -> int:
    """Where a value with spaces, but no quotes of its own, ends."""
    end, opening = value.end, text[name.start - 1 : name.start]
    if value.quoted or how == "option":
        return end
    if how == "element":
        return max(end, text.find("</", end, end + 200))
    if name.kind is Kind.PHRASE and (phrase := _PHRASE.match(text, value.start)):
        return max(end, phrase.end())
    if opening in ("'", '"') and name.text.isupper() and text.startswith("=", name.end) and text.startswith(" ", end):
        return max(end, text.find(opening, end, end + 60))  # "NAME=two words"
    if name.kind is Kind.PASSWORD and how == "colon" and value.text.isalpha():
        while (word := _NEXT_WORD.match(text, end)) and not is_prose(word[1]):
            end = word.end()
    return end


def _how_linked(name: Name, link: re.Match[str], text: str) -> str:
    how = str(link.lastgroup)
    if how == "half_masked":
        is_whole = link[0] == ":••• " and not text.endswith("**", 0, name.start)
        return "compared" if is_whole else "assigned"
    if how == "fallback":
        return "assigned"
    if how in ("space", "argument") and _OPTION.fullmatch(name.text):
        return "option"
    if how == "space" and link[0].isspace():
        is_directive = name.text in ("requirepass", "masterauth")
        if is_directive or _SETTER.search(text, max(0, name.start - 60), name.start):
            is_variable = not (name.text.isalpha() and name.text.islower())
            if is_directive or is_variable or "machine " in text[max(0, name.start - 120) : name.start]:
                return "option"
    if how == "colon" and link[0] == ":" and name.text.isascii():
        return "option"  # pass:X, /password:X
    return how


def _is_secret(name: Name, how: str, value: Value, text: str) -> bool:
    look, kind = look_of(value), name.kind
    if _is_after_user(name, text):
        kind = Kind.PASSWORD
    if kind in (Kind.HINT, Kind.COOKIE):
        return _is_hinted_secret(name, how, value, look, text)
    if name.text.lower().endswith(("token", "トークン", "토큰")) and _SMALL_NUMBER.fullmatch(value.text):
        return False
    if how in ("assigned", "field", "element"):
        is_password = kind is not Kind.TOKEN and not name.text.upper().endswith("PWD")
        return look >= (Look.PATH if is_password else Look.PROSE)
    if how in ("compared", "argument"):
        is_next_in_list = name.text.islower() and value.text.isidentifier() and not _DIGIT.search(value.text)
        return value.quoted and look >= Look.ODD and (kind is Kind.PASSWORD or not is_next_in_list)
    if how == "option":
        return look >= Look.WORDS
    if not value.quoted and _COUNTER.match(text, value.end) and value.text.isdigit() and len(value.text) < 4:
        return False
    if kind is Kind.AMBIGUOUS:
        is_path = name.text == "パス" and "/" in value.text
        is_verb = name.text.lower() == "pass" and how == "space" and not _DIGIT.search(value.text)
        return look >= Look.ODD and len(value.text) >= 4 and not (is_path or is_verb or _is_term(value))
    if how == "colon":
        return look >= (Look.WORDS if kind is Kind.TOKEN else Look.PATH)
    return _is_secret_in_sentence(kind, how, value, look, text)


def _is_secret_in_sentence(kind: Kind, how: str, value: Value, look: Look, text: str) -> bool:
    if _is_term(value) or len(value.text) < 4:
        return False
    if kind is Kind.TOKEN:
        return look is Look.OPAQUE or (look is Look.ODD and (how != "space" or _MIXED.match(value.text) is not None))
    if look is not Look.WORDS:
        return look >= Look.ODD
    if how == "particle":
        return value.text.isascii() and _STATEMENT_END.match(text, value.end) is not None
    return how == "copula" and not is_participle(value)


def _is_hinted_secret(name: Name, how: str, value: Value, look: Look, text: str) -> bool:
    word = name.text.lower()
    is_parameter = how == "assigned" and text[name.start - 1 : name.start] in ("?", "&")
    if _is_term(value) or (word.endswith(("code", "api", "access")) and not is_parameter and len(value.text) < 20):
        return False
    if "sess" in word and _UUID.fullmatch(value.text) and how != "assigned":
        return False  # An agent's session.
    if how in ("assigned", "field", "element", "colon", "option"):
        is_likely = is_parameter or (word.endswith("auth") and not (value.text.isalpha() and value.text.islower()))
        return look is Look.OPAQUE or (look is Look.ODD and is_likely and len(value.text) > 5)
    return _is_key(name) and look is Look.OPAQUE and (how != "space" or len(value.text) >= 12)


def _is_key(name: Name) -> bool:
    return name.text.lower().endswith(("key", "キー", "鍵", "키"))


def _is_term(value: Value) -> bool:
    return _TERM.fullmatch(value.text) is not None


def _keys_near(names: list[Name], text: str) -> Iterator[Span]:
    """Find runs of digits and small letters a few words after "key" or "token". Elsewhere they may be hashes."""
    ends = [name.end for name in names if name.kind is not Kind.HINT or _is_key(name)]
    for key in _HASH_OR_KEY.finditer(text, ends[0]) if ends else ():
        if key.start() - ends[bisect_right(ends, key.start()) - 1] <= _NEARBY_CHARACTERS:
            yield key.span()


def _passwords_near(names: list[Name], text: str) -> Iterator[Span]:
    """Find made-up words soon after "password". Any words can come between, as in "has been reset to"."""
    ends = [name.end for name in names if name.kind is Kind.PASSWORD or _is_after_user(name, text)]
    for word in _MADE_UP_WORD.finditer(text, ends[0]) if ends else ():
        is_near = word.start() - ends[bisect_right(ends, word.start()) - 1] <= _SENTENCE_CHARACTERS
        if is_near and not (_TERM.fullmatch(word[0]) or any(names_in(word[0]))):
            yield word.span()


def _is_after_user(name: Name, text: str) -> bool:
    """Whether an ambiguous name follows a word for a user, as the "pass" of "user/pass" does."""
    return name.kind is Kind.AMBIGUOUS and _USER.search(text, max(0, name.start - 40), name.start) is not None
