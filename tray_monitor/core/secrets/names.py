"""What a name such as DB_PASS, apiKey or パスワード says about its value."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    PASSWORD = auto()  # Chosen by a person, so it can be any word or number.
    PHRASE = auto()  # Several words.
    TOKEN = auto()
    AMBIGUOUS = auto()  # "pass" and "pin" are everyday words too.
    HINT = auto()  # "key" or "session": only a value that looks made up is a secret.
    COOKIE = auto()


class Name(NamedTuple):
    start: int
    end: int
    text: str
    kind: Kind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LATIN_NAME = re.compile(
    r"(?<![\w.-])(?=[\w.-]*?(?:p(?:ass|w|sw|sk|in|at\b|hrase|epper)|s(?:ecret|k\b|ess|ig|id|alt|as\b)|to(?:ken|tp)|key"
    r"|c(?:red|ookie|ode)|a(?:uth|pi|ccess)|bearer|jwt|otp|hmac|mnemonic|webhook|dsn|licen))[\w.-]*\w",
    re.ASCII,
)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PREVIOUS_WORD = re.compile(r"([A-Za-z]+) $")

_PASSWORD = re.compile(
    r".*(?:password|passwd|passwort|passcode|pswd|pword|secret|.pwd|..(?<!by)(?<!com)(?<!sur)pass)|psk"
)
_TOKEN = re.compile(r".*(?:token|authorization)|credentials?|creds?|bearer|jwt|masterauth|apikeys")
_AMBIGUOUS = _words("pass pw pwd pin otp totp")
_HINTS = _words(
    "auth api access session sess sid sessionid jsessionid phpsessid sig signature hmac salt pepper pat sas code "
    "webhook dsn license licence keys secrets tokens passwords"
)
_SECRET_KEYS = _words(
    "api access secret private priv auth app application account client consumer service master admin root signing "
    "sign encryption encrypt decryption crypto aes hmac jwt license licence subscription shared preshared session "
    "deploy ssh gpg pgp recovery product activation db database webhook functions write stream"
)
_PLAIN_KEYS = _words(
    "primary foreign unique sort partition hash range cache idempotency public pub object row map group lookup index "
    "translation project issue hot short mon don tur"
)
_SECRET_CODES = _words("auth authorization access recovery backup verification security pairing mfa fa otp pin")
_PLAIN_TOKENS = _words(
    "max min num total input output context limit per next page eos bos pad unk cls sep mask stop cancellation "
    "unexpected"
)
_PLAIN_PASSES = _words("first second third last next final single multi one two render proxy fastcgi uwsgi test tests")
# After a secret's name, these still name the secret: DB_PASSWORD_PROD.
_VARIANTS = _words(
    "prod production dev development test staging stage local live old new current value val string str text plain "
    "base b hex hash data confirm confirmation v"
)
# These name something about the secret: TOKEN_FILE, --password-stdin.
_ABOUT = _words(
    "file files path dir name names url uri endpoint host port type length len size count limit limits usage budget "
    "ttl timeout expiry expires expiration lifetime policy field label header prefix env stdin fd command cmd helper "
    "required enabled mode method provider store version format algorithm arn ref id ids"
)

_CJK_NAMES = {
    Kind.PASSWORD: "パスワード ﾊﾟｽﾜｰﾄﾞ ぱすわーど パスコード パスワ 暗証番号 合言葉 合い言葉 認証コード "
    "비밀번호 비밀_번호 패스워드 비번 암호(?!화) 인증_?번호 핀_?번호 密码 密碼",
    Kind.PHRASE: "パスフレーズ シードフレーズ リカバリーフレーズ 패스프레이즈 복구_?문구 시드_?문구",
    Kind.TOKEN: "トークン シークレット(?!キー) 秘密鍵 秘密の鍵 認証情報 資格情報 "
    "(?:(?i:api)_?|アクセス|シークレット|認証|秘密|暗号化?|ライセンス|プライベート)(?:キー|鍵) "
    "토큰 시크릿(?!_?키) 자격_?증명 인증_?정보 "
    "(?:(?i:api)|액세스|엑세스|시크릿|인증|비밀|개인|암호화?|라이선스|접근)_?키",
    Kind.AMBIGUOUS: "パス(?![ァ-ー])",
    Kind.HINT: "キー(?![ァ-ー]) 鍵 키(?![보워])",
}
# Spaces part the names above, and an underscore stands for a space within one.
_CJK_NAME = re.compile(
    "(?=[^ -~]|[aA][pP][iI])(?:"
    + "|".join(f"(?P<{kind.name}>{names.replace(' ', '|').replace('_', ' ')})" for kind, names in _CJK_NAMES.items())
    + ")"
)


def names_in(text: str) -> Iterator[Name]:
    # "İ" is the one letter whose lower case is longer, which would shift every position after it.
    for match in _LATIN_NAME.finditer(text.replace("İ", "I").lower()):
        start, end = match.span()
        previous = _PREVIOUS_WORD.search(text, max(0, start - 16), start)
        if kind := _kind(text[start:end], previous[1].lower() if previous else ""):
            yield Name(start, end, text[start:end], kind)
    if not text.isascii():
        for match in _CJK_NAME.finditer(text):
            yield Name(*match.span(), match[0], Kind[str(match.lastgroup)])


def _kind(name: str, previous_word: str) -> Kind | None:
    parts = [part.lower() for part in _PART.findall(name)]
    while len(parts) > 1 and parts[-1] in _VARIANTS:
        parts.pop()
    if not parts or (name.startswith("-") and parts[0] in ("no", "ask", "with", "show")):
        return None
    if parts[-2:] in (["webhook", "url"], ["hook", "url"]):
        return Kind.PASSWORD
    if parts[-1] in _ABOUT:
        return Kind.HINT if parts[-2:] in (["key", "id"], ["secret", "id"]) else None
    is_variable = name.isupper() and len(parts) > 1
    kinds = [_kind_of_part(*pair, is_variable) for pair in zip([previous_word, *parts], parts, strict=False)]
    if kinds[-1] is Kind.AMBIGUOUS and len(parts) > 1:
        return Kind.PASSWORD
    if kinds[-1] or not (Kind.PASSWORD in kinds or Kind.TOKEN in kinds):
        return kinds[-1]
    return Kind.TOKEN if is_variable else Kind.HINT


def _kind_of_part(before: str, part: str, is_variable: bool) -> Kind | None:
    if part in ("passphrase", "mnemonic") or (part == "phrase" and before in ("pass", "seed", "recovery", "secret")):
        return Kind.PHRASE
    if part in _AMBIGUOUS:
        return None if before in _PLAIN_PASSES else Kind.AMBIGUOUS
    if part == "code" and before in _SECRET_CODES:
        return Kind.AMBIGUOUS
    if _PASSWORD.fullmatch(part):
        return Kind.PASSWORD
    if _TOKEN.fullmatch(part):
        return Kind.HINT if part == "token" and before in _PLAIN_TOKENS else Kind.TOKEN
    if part.endswith("key"):
        qualifier = part.removesuffix("key") or before
        if qualifier in _SECRET_KEYS or qualifier.endswith(("api", "secret", "access")):
            return Kind.TOKEN
        return None if qualifier in _PLAIN_KEYS else Kind.TOKEN if is_variable else Kind.HINT
    if part in ("cookie", "cookies"):
        return Kind.COOKIE
    if is_variable and part in ("auth", "salt", "pat", "sk"):
        return Kind.TOKEN
    return Kind.HINT if part in _HINTS else None
