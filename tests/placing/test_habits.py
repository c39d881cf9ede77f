"""Date folders and names, in the manner of some examples."""

from datetime import date

import pytest

from nbwatch.dates.record import Dates
from nbwatch.errors import SettingsError
from nbwatch.placing.dating import order_of
from nbwatch.placing.file_names import says_nothing, split_extension
from nbwatch.placing.folders_by_example import folder_habit
from nbwatch.placing.kin import Relative
from nbwatch.placing.layout import label_below, name_at
from nbwatch.placing.names_by_example import Fit, name_by_example
from nbwatch.settings.schema import Settings
from nbwatch.settings.values import checked

AUTO = Settings(label_depth="auto", sorted="/s")
DAY, TODAY = date(2026, 1, 5), date(2026, 6, 1)
DAYS = [date(2025, month, 20) for month in (2, 3, 4, 9, 10, 12)]


def relative(path, *days, similarity=0.9, saved=TODAY):
    return Relative(path, similarity, Dates((tuple(map(str, days)),)), saved, "")


def kin(path_of, days=DAYS):
    return [relative(path_of(day), day) for day in days]


@pytest.mark.parametrize(
    ("folders", "label"),
    [
        ("Taxes/2024/Receipts", "Taxes/Receipts"),
        ("2025/03/14/Bank", "Bank"),
        ("Bank/2025-03", "Bank"),
        ("Bank/FY2025/Q1", "Bank"),
        ("Bank/FY 2024-25", "Bank"),
        ("Bank/2025/03 March", "Bank"),
        ("Bank/2025/März", "Bank"),
        ("Bank/Mar 2025", "Bank"),
        ("Bank/202503", "Bank"),
        ("ЖКХ/2025 год/Квартал 1", "ЖКХ"),
        ("Banking/Account 4369/2025", "Banking/Account 4369"),
        ("Banking/Account 2019", "Banking/Account 2019"),
        ("Clients/4369/120325", "Clients/4369/120325"),
        ("Children/May", "Children/May"),
        ("Units/03/2025/13", "Units/03/13"),
        ("2025", ""),
    ],
)
def test_a_label_is_the_path_less_its_date_folders(folders, label):
    assert label_below(AUTO, f"{folders}/a.pdf") == label
    assert not label or name_at(AUTO, f"/s/{folders}/a.pdf") == "a.pdf"


GERMAN = dict(zip((2, 3, 4, 9, 10, 12), ["Feb", "Mär", "Apr", "Sep", "Okt", "Dez"], strict=True))


@pytest.mark.parametrize(
    ("folder_of", "expected"),
    [
        (lambda d: "Bank/{x}", "Bank/{x}"),
        (lambda d: f"Bank/{d:%Y}", "Bank/2026"),
        (lambda d: f"{d:%Y}/Bank/{d:%m}", "2026/Bank/01"),
        (lambda d: f"Bank/{d:%Y}/{d.month}", "Bank/2026/1"),
        (lambda d: f"Bank/{d:%Y-%m}", "Bank/2026-01"),
        (lambda d: f"Bank/FY{d:%y}", "Bank/FY26"),
        (lambda d: f"Bank/{d:%Y/%m %B}", "Bank/2026/01 January"),
        (lambda d: f"Bank/{d:%Y}/{GERMAN[d.month].upper()}", "Bank/2026/JAN"),
        (lambda d: f"Bank/{d:%Y}/Q{(d.month + 2) // 3}", "Bank/2026/Q1"),
        (lambda d: f"Taxes/{d.year - 1}/Forms", "Taxes/2025/Forms"),
        (lambda d: f"Bank/{d.year}-{d.month - 1:02}", "Bank/2025-12"),
        (lambda d: "Books/2024-25" if d.month < 4 else "Books/2025-26", "Books/2025-26"),
    ],
)
def test_date_folders_come_in_the_place_and_spelling_of_the_examples(folder_of, expected):
    examples = kin(lambda day: f"{folder_of(day)}/a.pdf")
    label = label_below(AUTO, examples[0].path)
    assert folder_habit(label, examples, TODAY).spelled(DAY) == expected


def test_one_example_in_the_wrong_year_or_in_none_changes_no_habit():
    examples = [*kin(lambda d: f"Bank/{d.year + (d.month == 12)}/a"), relative("Bank/b", DAYS[0])]
    assert folder_habit("Bank", examples, TODAY).spelled(date(2025, 12, 21)) == "Bank/2025"


@pytest.mark.parametrize(
    ("name_of", "expected"),
    [
        (lambda d: f"{d} Bank statement", "2026-01-05 Bank statement"),
        (lambda d: f"acme_{d:%Y%m%d}", "acme_20260105"),
        (lambda d: f"{d:%d.%m.%Y} Gas ({d.month})", "05.01.2026 Gas"),
        (lambda d: f"Rent {d:%B %Y}", "Rent January 2026"),
        (lambda d: f"Miete {GERMAN[d.month]} {d.year}", "Miete Jan 2026"),
        (lambda d: f"Pay {d.year}-{d.month - 1:02}", "Pay 2025-12"),
        (lambda d: f"{d} Acme INV-{d.month * 977}", "2026-01-05 Acme"),
        (lambda d: f"{d} Account 4369 for {d:%B}", "2026-01-05 Account 4369"),
        (lambda d: f"Invoice {d.month * 977}", "2026-01-05 Invoice"),
        (lambda d: f"{d} Jan's report", "2026-01-05 Jan's report"),
        (lambda d: f"{d} {'x' * d.month}y", "2026-01-05 Bills"),
        (lambda d: f"IRS {d:%B} 20th {d.year}", "IRS January 5th 2026"),
        (lambda d: f"{d:%Y-%m} Agua {d.month}1,{d.month}5 EUR", "2026-01 Agua"),
        (lambda d: f"Factuur nr {d.year}-{d.month:04}", "2026-01-05 Factuur"),
        (lambda d: f"scan{d.month:04}", "2026-01-05 Bills"),
    ],
)
def test_only_what_the_names_share_carries_over(name_of, expected):
    examples = kin(lambda day: f"Home/Bills/{name_of(day)}.pdf")
    assert name_by_example("Home/Bills", DAY, examples, lambda *_: Fit.LIKELY, TODAY) == expected


def test_the_month_in_the_names_shows_which_year_a_january_belongs_to():
    examples = kin(lambda day: f"Pay/2025/Slip {day.month - 1:02}-2025.pdf")
    assert folder_habit("Pay", examples, TODAY).spelled(DAY) == "Pay/2025"


def test_a_monthly_rhythm_shows_the_order():
    examples = [relative("a/b.pdf", f"2025-09-0{n}", f"2025-0{n}-09") for n in range(1, 6)]
    assert order_of(examples, TODAY) == "mdy"


def test_one_example_gives_its_words_but_not_its_number():
    examples = [relative("a/2025-09-10 Gas bill 4711.pdf", "2025-09-10")]
    assert (
        name_by_example("a", DAY, examples, lambda *_: Fit.LIKELY, TODAY) == "2026-01-05 Gas bill"
    )


def test_another_senders_name_does_not_carry_over():
    fits = {"Léa": Fit.NO, "flat": Fit.LIKELY, "invoice": Fit.IN_ITS_TEXT}
    examples = kin(lambda day: f"a/{day} Léa flat invoice.pdf")
    name = name_by_example("a", DAY, examples, lambda word, _: fits[word], TODAY)
    assert name == "2026-01-05 invoice"


@pytest.mark.parametrize(
    ("name", "is_empty"),
    [
        *(
            (n, True)
            for n in (
                "scan0075.pdf",
                "IMG_2231.HEIC",
                "doc00412320261207.pdf",
                "Document11.docx",
                "20260105_1.pdf",
            )
        ),
        *((n, True) for n in ("Scan Jan 12, 2026 (2).pdf", "BRW3C2AF4A1B2C3_000123.pdf.p7m")),
        *((n, False) for n in ("Gas bill.pdf", "scan of passport.pdf", "P60.pdf", "請求書.pdf")),
    ],
)
def test_which_names_say_nothing(name, is_empty):
    assert says_nothing(split_extension(name)[0]) is is_empty


@pytest.mark.parametrize(
    ("example", "order"),
    [
        (relative("a/2025-03-04 Bill.pdf", "2025-04-03", "2025-03-04"), "mdy"),
        (relative("a/2025/04/b 03-04-25.pdf", "2025-04-03", "2025-03-04"), "dmy"),
        (relative("a/b.pdf", "2025-04-03", "2025-03-04", saved=date(2025, 3, 6)), "mdy"),
        (relative("a/b.pdf", "2025-04-03", "2025-03-04"), ""),
        (relative("a/2025/04/b.pdf", "2025-04-03", "2025-03-04", similarity=0.1), ""),
    ],
)
def test_an_example_shows_its_order_by_its_path_or_its_age(example, order):
    assert order_of([example], TODAY) == order


@pytest.mark.parametrize(
    ("template", "complaint"),
    [
        ("byexample", 'must be "by-example"'),
        ("{label}/{yeer}/{name}", "a folder cannot hold {yeer}"),
        ("{label}/{date}/{name}", "a folder cannot hold {date}"),
        ("{label}/{name.__class__} {date}", "the name cannot hold"),
        ("{label}/{name", "brace"),
        ("{year}/{name}", "must be {label}"),
        ("{label} {year}/{name}", "must be {label}"),
        ("../{label}/{name}", 'the folder ".."'),
        ("/{label}/{name}", 'the folder ""'),
        ("{label}/{month}/{name}", 'the folder "{month}"'),
        ("{label}/{name}.pdf", "leave out the extension"),
        ("{label}/.{name}", "hidden"),
    ],
)
def test_a_wrong_template_gets_one_clear_line(template, complaint):
    with pytest.raises(SettingsError, match="destination cannot be") as refusal:
        checked({"destination": template}, "config")
    assert complaint in str(refusal.value)
