"""Everything that depends on what text looks like: cleaning, tokens, and the text-only filters."""

from bot.text.cleaning import Prepared, prepare
from bot.text.encoding import decode
from bot.text.flaws import flaw
from bot.text.normal import fingerprint, words
from bot.text.output import defuse_hashtags, flatten
from bot.text.prose import closes_sentence, sentences
from bot.text.safety import sanitise
from bot.text.scripts import has_unspaced_script
from bot.text.tokens import GLUE, HOLE, LINE_BREAK, join, key
from bot.text.wordfiles import built_in_sensitive, load_blocklist, load_sensitive
from bot.text.wordlist import WordList

# Stored with the index. Raise it whenever `prepare`, `key`, `words` or a built-in list changes.
VERSION = 3

__all__ = [
    "GLUE",
    "HOLE",
    "LINE_BREAK",
    "VERSION",
    "Prepared",
    "WordList",
    "built_in_sensitive",
    "closes_sentence",
    "decode",
    "defuse_hashtags",
    "fingerprint",
    "flatten",
    "flaw",
    "has_unspaced_script",
    "join",
    "key",
    "load_blocklist",
    "load_sensitive",
    "prepare",
    "sanitise",
    "sentences",
    "words",
]
