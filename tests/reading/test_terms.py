import json
import string
import subprocess
import sys
import unicodedata

import pytest
from nltk.stem.snowball import SnowballStemmer

from nbwatch.model.batch import Batch
from nbwatch.model.document import MAX_TERMS, hash_term
from nbwatch.reading.stemming import stemmer
from nbwatch.reading.terms import count_terms, count_with_parts, has_word, spell_terms
from nbwatch.reading.words import split_words
from nbwatch.settings.schema import LANGUAGES


def entries(text, *languages):
    batch = Batch.of([count_terms(text, languages)])
    return list(zip(batch.terms.tolist(), batch.counts.tolist(), strict=True))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Pay £12.50 by e-mail_now", ["pay", "12", "50", "by", "e", "mail", "now"]),
        ("Pay $12.50 by e-mail_now", ["pay", "12", "50", "by", "e", "mail", "now"]),
        ("Straße ОПЛАТА", ["strasse", "оплата"]),
        ("ﬁle ＰＤＦ", ["file", "pdf"]),
        ("insur\xadance", ["insurance"]),
        ("बिजली का बिल", ["बिजली", "का", "बिल"]),
        ("請求書、PDFです", ["pdf", "請求", "求書", "です"]),
    ],
)
def test_splits_into_normalised_words(text, words):
    assert split_words(text) == words


def test_decomposed_accents_give_the_same_terms():
    text = "Échéance réglée"
    assert (
        entries(unicodedata.normalize("NFD", text)) == entries(text) != entries("Echeance reglee")
    )


def test_counts_stems_in_order_of_first_use():
    expected = [(hash_term("run"), 3), (hash_term("game"), 2)]
    assert entries("Running the games, runs a GAME and run") == expected


def test_stop_words_single_letters_and_endless_words_are_no_terms():
    assert count_terms(f"The x of {'z' * 41} ... !") == b""


def test_a_pinned_language_picks_the_stemmer_and_the_stop_words():
    assert entries("Rechnungen Rechnung", "german") == [(hash_term("rechnung"), 2)]
    assert len(entries("die Rechnungen und Rechnung", "english")) == 4
    assert len(entries("die Rechnungen und Rechnung", "english", "french")) == 4


SENTENCES = {
    "arabic": "نرسل لكم الفاتورة عن الكهرباء في هذا الشهر",
    "danish": "Kære kunde, vi sender dig regningen efter aflæsning af måleren",
    "dutch": "Geachte heer, wij sturen u de rekeningen voor het afgelopen jaar",
    "english": "We enclose the bills for the houses of Müller and de Vries",
    "finnish": "Lähetämme laskun, joka on maksettava ja jota ei voi siirtää",
    "french": "Veuillez trouver les factures pour vos commandes",
    "german": "Wir senden Ihnen die Rechnungen für das Jahr",
    "hungarian": "Tisztelt ügyfelünk, kérjük hogy a számlákat fizesse be",
    "italian": "Gentile cliente, le inviamo le fatture per il servizio della casa",
    "norwegian": "Kjære kunde, vi sender deg regningen etter avlesning av måleren",
    "portuguese": "Prezado cliente, enviamos as faturas que não foram pagas em maio",
    "romanian": "Vă trimitem facturile pentru luna care a trecut și vă mulțumim",
    "russian": "Врач назначил пациенту лекарства",
    "spanish": "Le enviamos las facturas del mes con los gastos de su casa",
    "swedish": "Vi skickar fakturorna för året och ber dig att betala",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_text_follows_its_own_language(language):
    assert entries(SENTENCES[language]) == entries(SENTENCES[language], language)


def test_foreign_names_do_not_change_the_language():
    text = "Patients of the Café Müller, Köln"
    assert entries(text) == entries(text, "english")


def test_each_part_follows_its_own_language_or_else_the_one_before():
    english, german, table = SENTENCES["english"], SENTENCES["german"], "Zahlungen Buchungen"
    whole, parts = count_with_parts(f"{english}\f\f{german}\f{table}", (), 9)
    expected = [(english, "english"), (german, "german"), (table, "german")]
    assert parts == tuple(count_terms(text, [language]) for text, language in expected)
    assert whole == b"".join(parts)
    assert count_with_parts(f"\f{english}\f", (), 9)[1] == ()


def test_greetings_are_no_terms():
    assert count_terms("Sehr geehrte Damen und Herren, mit freundlichen Grüßen") == b""


def test_a_count_never_overflows_into_its_term():
    assert entries("game " * (MAX_TERMS + 10)) == [(hash_term("game"), MAX_TERMS)]


def test_terms_are_spelled_as_first_written():
    assert spell_terms("The running runs") == {hash_term("run"): "running"}


def test_each_pair_of_characters_is_a_term_of_its_own_and_the_terms_are_scattered():
    kana = [chr(code) for code in range(0x3041, 0x3097)]
    pairs = [first + second for first in kana for second in kana]
    spelled = spell_terms("、".join(pairs))
    assert sorted(spelled.values()) == pairs
    assert len({term >> 52 for term in spelled}) > 3000  # of 4,096 pages
    assert len({(term >> 16) % 1024 for term in spelled}) > 1000  # of 1,024 bits in a sketch


def test_a_pair_counts_wherever_it_stands_and_never_spans_a_gap():
    text = "𠮷田様の請求、請求書 PDF"
    spelled = spell_terms(text)
    counts = {spelled[term]: count for term, count in entries(text)}
    assert counts == {"pdf": 1, "𠮷田": 1, "田様": 1, "様の": 1, "の請": 1, "請求": 2, "求書": 1}
    assert has_word(count_terms(text), "請求")
    assert not has_word(count_terms(text), "求請")


def test_skipping_the_english_stemmer_changes_no_stem():
    theirs = SnowballStemmer("english").stemmer
    tables = [value for name, value in vars(type(theirs)).items() if name.endswith("_suffixes")]
    endings = {ending for table in tables for ending in table if ending.isalpha()}
    endings |= {a + b for a in string.ascii_lowercase for b in string.ascii_lowercase}
    words = [root + ending for root in ("nationalis", "consideration", "y") for ending in endings]
    assert len(tables) > 4
    assert list(map(stemmer("english"), words)) == list(map(theirs.stem, words))


def test_the_lean_stemmers_are_nltks_without_the_rest_of_it():
    words = ["generously", "dying", "häusern", "continuellement", "красивыми", "corriendo"]
    languages = ["english", "german", "french", "russian", "spanish"]
    script = f"""
import json, sys
from nbwatch.reading.stemming import stemmer
stems = [list(map(stemmer(language), {words!a})) for language in {languages}]
heavy = [name for name in ("nltk", "scipy", "sklearn") if name in sys.modules]
import nltk
print(json.dumps([stems, heavy, hasattr(nltk, "word_tokenize")]))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    stems, heavy, nltk_still_imports = json.loads(output)
    assert stems == [list(map(SnowballStemmer(language).stem, words)) for language in languages]
    assert heavy == []
    assert nltk_still_imports
