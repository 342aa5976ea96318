"""The one catalogue of what Python tells a person, in English, Japanese and Korean.

Code passes a `Message` around as data, and only a front end puts it into words. Each file in `catalogue/` holds one
topic, as an object for each code with the keys `en`, `ja` and `ko`. `en_one` is used when the value `count` is 1.
"""

from functools import cache, partial
from pathlib import Path
from typing import Literal

import msgspec

from tray_monitor.core.messages import Message, UserError

Language = Literal["en", "ja", "ko"]

# Each is named in its own language, so that it can be found from any other.
LANGUAGES: dict[Language, str] = {"en": "English", "ja": "日本語", "ko": "한국어"}


def language_of(tag: str) -> Language:
    """The language for a tag such as `ja-JP` or `ko_KR.UTF-8`. Any other tag gets English."""
    return next((each for each in LANGUAGES if tag[:2].lower() == each and not tag[2:3].isalpha()), "en")


def say(what: object, language: Language = "en") -> str:
    """Put a message, an error, or a tuple of sentences into words. Anything else is shown as it is."""
    if isinstance(what, UserError):
        what = what.message
    if isinstance(what, tuple):
        return ("" if language == "ja" else " ").join(say(each, language) for each in what)
    if not isinstance(what, Message):
        return str(what)
    if (template := catalogue(language).get(what.code)) is None:  # Another machine may run a newer version.
        return what.code
    if language == "en" and what.values.get("count") == 1:
        template = catalogue("en_one").get(what.code, template)
    worded = {
        name: each if isinstance(each, int | float) else say(each, language) for name, each in what.values.items()
    }
    sentence = template.format_map(worded)
    # An English phrase that usually follows a label begins with a capital when it stands alone.
    return sentence[:1].upper() + sentence[1:] if what.code == "as_sentence" and language == "en" else sentence


def encode_json(document: object, language: Language = "en") -> bytes:
    """JSON in which each message is a sentence."""
    return msgspec.json.encode(document, enc_hook=partial(_say_message, language=language))


@cache
def catalogue(form: Language | Literal["en_one"]) -> dict[str, str]:
    """Each code's template. Only the languages in use are kept in memory."""
    topics = (msgspec.json.decode(file.read_bytes()) for file in Path(__file__).with_name("catalogue").glob("*.json"))
    return {code: entry[form] for topic in topics for code, entry in topic.items() if form in entry}


def _say_message(what: object, language: Language) -> str:
    if not isinstance(what, Message):
        raise TypeError(f"{type(what).__name__} cannot be encoded as JSON")
    return say(what, language)
