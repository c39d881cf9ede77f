"""nltk's Snowball stemmers, loaded without the rest of nltk.

`import nltk` imports all of nltk, and scipy and scikit-learn too when they are installed: over a
second and 100 MB for each worker. The stemmers need none of that.
"""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

# Every English suffix ends in one of these, so half of all words can skip the stemmer.
_ENGLISH_ENDINGS = ("s", "e", "y", "i", "l", "ed", "ing", "er", "or", "ic", "ion", "ism", "nt")


def stemmer(language: str) -> Callable[[str], str]:
    stem: Callable[[str], str] = _snowball().SnowballStemmer(language).stem
    if language == "english":
        return lambda word: stem(word) if word.endswith(_ENGLISH_ENDINGS) else word
    return stem


@cache
def _snowball() -> ModuleType:
    if "nltk" in sys.modules:
        return import_module("nltk.stem.snowball")
    try:
        # Empty stand-ins for the packages keep their `__init__` from running.
        for package in ("nltk", "nltk.stem", "nltk.corpus"):
            spec = find_spec(package)
            assert spec is not None
            sys.modules[package] = module_from_spec(spec)
        vars(sys.modules["nltk.corpus"])["stopwords"] = None  # imported there, unused by us
        return import_module("nltk.stem.snowball")
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]
