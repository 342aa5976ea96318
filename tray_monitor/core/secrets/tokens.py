"""Secrets that need no label: a vendor's prefix, a known layout, or a long run of random characters."""

import re
from collections.abc import Iterator

from tray_monitor.core.secrets.values import Span

# No word or name begins like one of these.
_SURE_PREFIXES = tuple(
    """
    ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat-
    GR1348941 ATATT ATCTT ATBB xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp- xwfp- sk-ant- sk-proj-
    sk-svcacct- sk-admin- sk-or- sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ pk_live_ pk_test_ whsec_ AIza
    GOCSPX- ya29. sbp_ sb_secret_ shpat_ shpca_ shppa_ shpss_ dop_v1_ doo_v1_ dor_v1_ dckr_pat_ dckr_oat_ lin_api_
    lin_oauth_ sntrys_ sntryu_ glsa_ glc_ hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. pscale_tkn_ pscale_pw_
    pscale_oauth_ PMAK- NRAK- NRII- NRJS- NRAA- AGE-SECRET-KEY- ops_eyJ tskey- xkeysib- xsmtpsib- sq0atp- sq0csp- pplx-
    gsk_ lsv2_ nvapi- tvly- pcsk_ figd_ CFPAT- CCIPAT_ HRKU- FLWSECK dt0c01. sha256~ pypi-Ag cmVmdGtu AKCp bkua_ rpa_
    """.split()  # noqa: SIM905
)
# These also begin ordinary names, such as npm_config_cache, so the rest must look made up.
_LIKELY_PREFIXES = tuple(
    """
    sk- sk_ sk. pk- pk_ pk. rk- rk_ xai- hf_ api_org_ npm_ pypi- rubygems_ CLOJARS_ oy2 r8_ csk- fw_ pa- fc- jina_ re_
    ntn_ secret_ nfp_ vcp_ vci_ vca_ vcr_ vck_ rnd_ napi_ npg_ fo1_ fm1r_ fm1a_ fm2_ pul- pnu_ sgp_ squ_ sqp_ sqa_ phx_
    phc_ tfp_ rdme_ ico- p8e- da2- dapi key- key_ pat- pat. pat_ sat. API- SG. sl. EAA EZAK EZTK LTAI AQVN ABSK tk_ tok_
    tk-us- fio-u- duffel_ shippo_ sm_aat_ sm_pat_ sm_sat_ dnkey- live_ waka_ wandb_ cfut_ cfat_ sdk- AstraCS
    """.split()  # noqa: SIM905
)
_PREFIXES = _SURE_PREFIXES + _LIKELY_PREFIXES
_OPENINGS = frozenset(prefix[:3] for prefix in _PREFIXES)
_PREFIXED_TAIL = re.compile(r"[\w+/=~-]*+(?:\.[\w+/=~-]{4,}+)*+", re.ASCII)
_MADE_UP = re.compile(r"(?=.*\d).{8,}|.{16,}|(?=.*[A-Z]{2})(?=.*[a-z]).{8,}")
_NAME_START = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]\w[\w.-]", re.ASCII)

_KEY_BLOCK = re.compile(
    r"-{4,5} ?BEGIN[A-Z0-9 ]{0,40}(?:PRIVATE KEY|SECRET KEY|OpenVPN Static key)"
    r"(?:.*?-{4,5} ?END[A-Za-z0-9 ]{0,50}-{4,5}|.*)|PuTTY-User-Key-File-.*",
    re.DOTALL,
)
_LAYOUTS = re.compile(
    r"""
    (?<![A-Za-z0-9]) (?![A-Za-z]{0,15}+[ ,])  # The second only saves time: most words end here.
    (?: (?:AKIA|ASIA|ABIA|ACCA)(?:[A-Z0-9]{16,}|[A-Z0-9]{3,}(?=…))  # AWS
      | eyJ[\w+/=-]{8,}+(?:\.[\w+/=-]*[\w=])*+  # JSON Web Token
      | (?:SK|AC)(?:[0-9a-fA-F]{32}|[0-9a-f]{4,}(?=…))  # Twilio
      | (?:bot)?\d{5,16}:A(?:[\w-]{20,}|A[\w-]*(?=…))  # Telegram
      | [MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{20,}  # Discord
      | [0-9a-f]{32}-us\d\d?  # Mailchimp
      | [\w~.]{3}\dQ~[\w~.-]{8,}  # Microsoft Entra
      | 1//0[\w-]{16,}  # Google's refresh token
      | \w{14}\.atlasv1\.[\w=-]+  # Terraform
      | pat\w{14}\.[0-9a-f]{8,}  # Airtable
      | A3-[A-Z0-9]{6}-[A-Z0-9-]{20,}  # 1Password
      | \d{15,16}\|[\w-]{20,}  # Facebook
      | (?!(?:msg|req|resp|rs|sha\d*|md5|commit|test|tmp|id)_)[a-z]{2,12}_(?:[a-z0-9]{2,6}_)?[0-9a-f]{32,}+(?![\w.]\w)
      | \$(?:2[abxy]|[156y]|apr1|argon2\w{1,2})\$[\w./$=,+]{12,}  # A password's hash
    )
    """,
    re.VERBOSE | re.ASCII,
)
_BASIC = re.compile(r"\b(?i:basic) +((?=[\w+/]*[\d=]|[\w+/]+[a-z][A-Z]{2})[\w+/]{12,}+=*)", re.ASCII)

_RUN = re.compile(r"(?<![\w+/-])(?:[\w+/-]{20,}+=*|[\w+/-]{8,}+(?=…))", re.ASCII)
_PIECE = re.compile(r"[A-Za-z0-9]+")
_HEXADECIMAL = re.compile(r"(?:0x|g)?[0-9a-f]+|(?:0x)?[0-9A-F]+|[\dTZ]+")
_WORD = re.compile(r"(?:[A-Z]|^)[a-z]{2,14}(?![a-z])|^[A-Z]{2,14}(?![A-Za-z])")
_PRONOUNCEABLE = re.compile(r"(?i:(?!.*[^aeiouy]{5}).*[aeiouy].*)")
_VOWEL = re.compile("[aeiouAEIOU]")
_FOLDERS = re.compile(r"(?:/?[a-z]{3,20}(?=/))*+/?")
_RANDOM_CHARACTERS = 18
_CUT = "…"  # What stands before this may be only the start of a key.


def find(text: str) -> Iterator[Span]:
    yield from (match.span() for match in (*_KEY_BLOCK.finditer(text), *_LAYOUTS.finditer(text)))
    yield from (match.span(1) for match in _BASIC.finditer(text))
    yield from _prefixed(text)
    for run in _RUN.finditer(text):
        if _is_random(run[0], is_cut=text.startswith(_CUT, run.end())):
            folders = _FOLDERS.match(run[0])
            yield run.start() + (folders.end() if folders else 0), run.end()


def _prefixed(text: str) -> Iterator[Span]:
    judged_to = 0
    for name in _NAME_START.finditer(text):
        if name[0] not in _OPENINGS:
            continue
        start = name.start()
        is_sure = text.startswith(_SURE_PREFIXES, start)
        if not is_sure and (start < judged_to or not text.startswith(_LIKELY_PREFIXES, start)):
            continue
        prefix = next(prefix for prefix in _PREFIXES if text.startswith(prefix, start))
        tail = _PREFIXED_TAIL.match(text, start + len(prefix))
        if tail and _completes_prefix(prefix, tail[0], is_cut=text.startswith(_CUT, tail.end())):
            yield start, tail.end()
        judged_to = tail.end() if tail else start


def _completes_prefix(prefix: str, tail: str, is_cut: bool) -> bool:
    if prefix in _SURE_PREFIXES:
        return len(tail) >= (1 if is_cut else 6)
    if prefix in ("sk-", "sk_", "xai-") and len(tail) >= 16:
        return not tail.startswith("learn")
    is_likelier = is_cut or (prefix in ("hf_", "npm_", "pypi-") and len(tail) >= 16)
    if is_likelier and any(character.isdigit() or character.isupper() for character in tail):
        return True
    return len(tail) >= 16 and any(_MADE_UP.fullmatch(piece) for piece in _PIECE.findall(tail.partition("/")[0]))


def _is_random(run: str, is_cut: bool) -> bool:
    """Whether a run looks like a random key. Hexadecimal does not count: it is far more often a hash or an id."""
    pieces = [piece for piece in _PIECE.findall(run) if _is_random_piece(piece)]
    return sum(map(len, pieces)) >= (8 if is_cut else _RANDOM_CHARACTERS) and max(map(len, pieces)) >= 8


def _is_random_piece(piece: str) -> bool:
    if len(piece) < 4 or _HEXADECIMAL.fullmatch(piece):
        return False
    if piece.isalpha() and (piece.islower() or piece.isupper()):
        return len(piece) >= 24 and len(set(piece)) > 10 and len(_VOWEL.findall(piece)) < len(piece) * 0.28
    in_words = sum(len(word) for word in _WORD.findall(piece) if _PRONOUNCEABLE.fullmatch(word))
    return in_words < len(piece) * (0.5 if piece.isalpha() else 0.6) and len(set(piece)) > 3
