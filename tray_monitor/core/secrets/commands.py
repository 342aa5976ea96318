"""Secrets that only their place in a command gives away, such as the value of mysql's -p."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from tray_monitor.core.secrets.values import Look, Span, look_of, value_at

# The options that take a secret. `-p` takes it joined or as the next word, and `-p+` only joined. With `-u:`, it is
# the part after the first colon, and likewise with `%`, `,` and `=`. A name of two words has its subcommand.
_OPTIONS_BY_PROGRAMS = {
    "curl": "-u: --user: -U: --proxy-user: -E: --cert: -b=",
    "http, https, xh, httpie": "-a: --auth:",
    "etcdctl": "--user:",
    "ab": "-A: -P:",
    "mysql, mysqldump, mysqladmin, mysqlimport, mysqlcheck, mysqlshow, mysqlpump, mysqlbinlog, mysqlsh": "-p+",
    "mariadb, mariadb-dump, mariadb-admin, 7z, 7za, 7zz, 7zr, rar, unrar": "-p+ -hp+",
    "mongo, mongosh, mongodump, mongorestore, mongoexport, mongoimport, cqlsh, cypher-shell, mycli": "-p",
    "sshpass, plink, pscp, putty": "-p -pw",
    "psexec, useradd, usermod, twine, rdesktop, evil-winrm, unar, xcrun": "-p",
    "docker login, podman login, buildah login, nerdctl login, skopeo login, oras login, registry login": "-p",
    "az login, acr login, az sql, oc login, cf login, signtool sign": "-p /p",
    "redis-cli, valkey-cli, keydb-cli, redis-benchmark": "-a",
    "sqlcmd, bcp, osql, isql, tsql, zip, unzip, zipcloak, ipmitool, mosquitto_pub, mosquitto_sub": "-P",
    "ldapsearch, ldapadd, ldapmodify, ldapdelete, ldapwhoami, ldappasswd": "-w",
    "ldappasswd, slappasswd": "-s",
    "openssl": "-k -K -hmac -passin -passout",
    "ssh-keygen": "-N -P",
    "security add-generic-password, security add-internet-password, security unlock-keychain": "-w -p",
    "security import": "-P",
    "smbclient, rpcclient, smbget": "-U% --user%",
    "lftp": "-u,",
    "snmpwalk, snmpget, snmpset": "-c -A -X",
    "nuget push": "-k",
    "secret set": "-b --body --value",
    "ssm put-parameter": "--value",
    "create secret": "--from-literal=",
    "schtasks": "/rp /p",
    "xfreerdp, wfreerdp, sqlpackage": "/p:",
}
_OPTIONS: dict[str, list[str]] = {}
for _programs, _options in _OPTIONS_BY_PROGRAMS.items():
    for _program in _programs.split(", "):
        _OPTIONS.setdefault(_program, []).extend(_options.split())

_NAME = re.compile(r"[a-z7][\w-]*+(?!://)", re.ASCII)
_WORD = re.compile(r"""(?:(?<![A-Za-z]{3})(?:"[^"]{0,300}"|'[^']{0,300}')|[^\s,]|,(?![\s"']))++""")
_WORDS_IN_A_COMMAND = 30
_NEXT_COMMAND = frozenset({"|", "||", "&&", ";", "ssh", "scp", "sftp", "rsync", "mkdir"})
_PORTS = re.compile(r"(?:[\d.]+:)?\d+:\d+(?:/\w+)?")

_ARGUMENT = r"""(?:"[^"]{0,200}"|'[^']{0,200}'|[^\s|;&]{1,200}+)"""
# In each, the secret follows the match. Each key is a word of its pattern, and saves searching most texts.
_LEADS = {
    "htpasswd": rf"htpasswd(?= (?:-\w+ )*-\w*b)(?:(?= (?:-\w+ )*-\w*n)(?: -\w+| \d+)++|(?: -\w+| \d+)++ {_ARGUMENT}) "
    rf"{_ARGUMENT} ",
    "net use": rf"\bnet use (?:[a-z*]:? )?\"?\\\\{_ARGUMENT}(?: /\S+){{0,3}}+ |\bnet user {_ARGUMENT} (?!/)",
    "securestring": r"convertto-securestring(?: -(?:asplaintext|force|string)){0,3}+ (?!-)",
    "identified ": r"\bidentified (?:with \w+ )?(?:by|as) (?:password )?",
    "openssl passwd": rf"openssl passwd(?: -salt {_ARGUMENT}| -\w+){{0,4}}+ ",
    "mysqladmin": rf"mysqladmin(?: {_ARGUMENT}){{0,6}}? password ",
    "auth ": rf"(?:redis|valkey)-cli(?: {_ARGUMENT}){{0,6}}? auth ",
    "rabbitmqctl": rf"rabbitmqctl (?:add_user|change_password|authenticate_user) {_ARGUMENT} ",
    "wpa_passphrase": rf"wpa_passphrase {_ARGUMENT} ",
    "nmcli": rf"nmcli(?: {_ARGUMENT}){{1,8}}? (?:password|\S{{0,30}}psk) ",
    "vault ": r"\bvault (?:login|operator unseal) (?!-)(?=\S*\d)",
    "secret": rf"user-secrets set {_ARGUMENT} |pulumi config set --secret {_ARGUMENT} ",
    "mc alias": rf"mc alias set(?: {_ARGUMENT}){{3}} ",
    "sqlplus": r"\bsqlplus(?: -\w+){0,3} \w+/",
    "pdp ": r"\b(?:exp|imp)dp \w+/",
    "jdbc:oracle": r"jdbc:oracle:\w+:\w+/",
    "auth": r"""auth ?[=(]\(?["'][^"']{0,80}["'], ?(?=["'])""",
    "credential": r"""credentials?\(["'][^"']{0,80}["'], ?(?=["'])""",
    "login(": r"""\blogin\(["'][^"']{0,80}["'], ?(?=["'])""",
    ":5432:": r":5432:[\w*-]+:[\w*.-]+:",  # A line of .pgpass.
    "<<<": r"(?:sudo -s|--password-stdin|--with-token|chpasswd)[^<|;&]{0,80}<<< ?",
}
_PIPED = re.compile(
    rf"""(?:\b(?:echo|printf)(?: -[ne]+| ["']%s(?:\\n)?["'])? (?P<echoed>{_ARGUMENT})|(?P<string>"[^"]{{1,80}}")) ?\|"""
    r"[^|;&]{0,120}?"
    r"(?:sudo -\w*s|-stdin|--with-token|passwd|\blogin\b|secret|securestring|passphrase-fd|kinit|cryptsetup)"
)
# With any program: a user, then a password.
_AFTER_USER = re.compile(
    r"(?<!\S)(?:-u|--user|--username|--auth)[ =](?:[^\s:]{1,80}+:(?!//)|\S{1,80}+(?: -\S+ \S+){0,2}? -p[ =]?)"
)
_PORT_OR_PROCESS = re.compile(r"[\d:.,]+(?:/\w+)?")


def find(text: str) -> Iterator[Span]:
    lower = text.replace("İ", "I").lower()
    if " -" in text or " /" in text or '"-' in text or "'-" in text:
        yield from _in_options(text, lower)
        for lead in _AFTER_USER.finditer(lower):
            value = value_at(text, lead.end())
            if value and look_of(value) >= Look.ODD and not _PORT_OR_PROCESS.fullmatch(value.text):
                yield value.span
    for clue, pattern in _LEADS.items():
        if clue in lower:
            for lead in re.finditer(pattern, lower):
                yield from _secret_at(text, lead.end(), Look.WORDS)
    if "|" in text:
        for piped in _PIPED.finditer(lower):
            yield from _secret_at(text, piped.start(str(piped.lastgroup)), Look.WORDS, piped.end(str(piped.lastgroup)))


def _in_options(text: str, lower: str) -> Iterator[Span]:
    previous = ""
    starts: dict[str, list[int]] = {}
    for name in _NAME.finditer(lower):
        if (program := name[0]) in _OPTIONS or (program := f"{previous} {name[0]}") in _OPTIONS:
            starts.setdefault(program, []).append(name.end())
        previous = name[0]
    for program, positions in starts.items():
        for start, end in pairwise([*positions, len(text)]):
            yield from _in_command(text, start, end, _OPTIONS[program])


def _in_command(text: str, start: int, end: int, options: list[str]) -> Iterator[Span]:
    """Find the secrets among one command's options, up to `end`, where the program is named again."""
    start += text[start : start + 1] in ("'", '"')
    words = islice(_WORD.finditer(text, start), _WORDS_IN_A_COMMAND)
    previous = ""
    for word, following in pairwise(chain(words, [None])):
        if word is None or word.start() >= end or (word[0] in _NEXT_COMMAND and not previous.startswith("-")):
            return
        previous = word[0].strip("\"'[]")
        if previous.startswith(("-", "/")):
            for option in options:
                yield from _in_option(text, option, word, following)
        if word[0].endswith(";"):
            return


def _in_option(text: str, option: str, word: re.Match[str], following: re.Match[str] | None) -> Iterator[Span]:
    flag = option.rstrip("+:%,=")
    mark, given = option[len(flag) :], word[0].lstrip("\"'[")
    if flag.startswith("/"):
        given, mark = given.lower(), ""
    if len(flag) == 2 and re.fullmatch(rf"-[sSLkvfirq]{{1,4}}{flag[1]}", given):
        flag = given  # Bundled with options that take no value: curl -su.
    if not given.startswith(flag):
        return
    rest, least = given[len(flag) :], Look.PROSE
    if not rest.strip("\"']"):
        if following is None or following[0].startswith("-"):
            return
        # A bare -p makes mysql ask, and the next word is a database, unless the user has mistaken the syntax.
        start, end, least = *following.span(), Look.ODD if mark == "+" else Look.WORDS
    elif rest[0] in "=:" or ((len(flag) == 2 or mark == "+") and flag[0] == "-"):
        start, end = word.end() - len(rest) + (rest[0] in "=:"), word.end()
    else:
        return
    if mark not in ("", "+"):
        user, found, password = text[start:end].partition(mark)
        if not found:
            return
        if mark == ":" and not password.strip("\"'"):
            yield from _secret_at(text, start, Look.OPAQUE)  # A key in place of the user.
        elif user[:1] in ("'", '"') and user[0] not in user[1:]:
            inside = start + len(user) + 1
            if (value := value_at(text, start)) and value.end > inside:
                closed = text[value.end - 1] == user[0]
                if look_of(value._replace(text=password.rstrip(user[0]))) >= Look.PROSE:
                    yield inside, value.end - closed
        else:
            yield from _secret_at(text, start + len(user) + 1, Look.PROSE)
    else:
        yield from _secret_at(text, start, least)


def _secret_at(text: str, start: int, least: Look, limit: int | None = None) -> Iterator[Span]:
    value = value_at(text[:limit], start)
    if value and look_of(value) >= least and not _PORTS.fullmatch(value.text):
        yield value.span
