"""A document's date is the day that it was issued, or none."""

import pytest

from nbwatch.dates.issued import find_dates
from nbwatch.dates.record import Dates
from nbwatch.reading.analysis import Recipe, analyse
from tests.reading import makers

TODAY, DAY = "2026-01-01", "2025-03-14"


def days(text, sent=""):
    return find_dates(text, sent).possible_days(TODAY)


@pytest.mark.parametrize(
    "line",
    [
        "14 March 2025",
        "Friday, March 14th, 2025",
        "Date: 14-Mar-25",
        "Dated this 14th day of March, 2025",
        "2025-03-14T09:30:00Z",
        "14/03/25 18:23",
        "Issue date: 20250314",
        "التاريخ: ١٤ آذار ٢٠٢٥",
        "Dato: 14. marts 2025",
        "Utrecht, 14 mrt. 2025",
        "Päivämäärä 14. maaliskuuta 2025",
        "Fait à Lyon, le 14 mars 2025",
        "Berlin, den 14. März 2025",
        "Kelt: 2025. március 14.",
        "2025. 03. 14.",
        "Roma, 14 marzo 2025",
        "Fakturadato 14.03.2025",
        "Lisboa, 14 de março de 2025",
        "Data emiterii: 14 martie 2025",
        "Счёт № 7 от 14 марта 2025 г.",
        "Madrid, a 14 de marzo de 2025",
        "Datum 2025-03-14",
        "2025年3月14日",
        "Datum: l4.O3.2O25",
        "14 . 03 , 2025",
        "14. Marz 2025",
        "14 Mareh 2025",
        "14March2025",
    ],
)
def test_it_is_read_in_any_language_and_through_noise(line):
    assert days(f"Acme Ltd\n{line}\nThank you") == (DAY,)


@pytest.mark.parametrize(
    "text",
    [
        "Due date: 13 April 2025\nInvoice date: 14 March 2025",
        "Date of birth: 20.01.1980\nGeburtsdatum 20.01.1980\nDatum 14.03.2025",
        "Period 1 Feb 2025 - 28 Feb 2025\nOrder date 27 Feb 2025\n14 March 2025",
        "Due date    Invoice date\n13/04/2025    14/03/2025",
        "Pay by\n13/04/2025\nDate\n14/03/2025",
        "Ship to: Ann Lee Invoice date: 14/03/2025 Due: 13/04/2025",
        "We have received the letter that you wrote on 1 March 2025, and thank you.\n14 March 2025",
        "Ihr Schreiben vom 20.02.2025\nRechnung vom 14.03.2025",
        "13/02/2025 Rent\n17/02/2025 Gas\n19/02/2025 Pay\nPrinted 14/03/2025",
        "14 March 2031\nDate: 14 March 2031\n14 March 2025",
        "Hire date: 17 May 2019\nOrder date: 1 March 2025\nPay date: 14 March 2025",
        "Previous bill date: 14 Feb 2025\nBill date: 14 March 2025",
        "Förfallodag Fakturadag Kundnr\n2025-04-13 2025-03-14 1234",
        "Order Date Invoice No Date\n20/02/2025 4411 14/03/2025",
        "Due date:\nInvoice date:\n13/04/2025\n14/03/2025",
        "от 26 декабря 2011 г.\nСчет № 45 от «14» марта 2025 г.",
        "Дата выдачи: 17.05.2010\nДата: 14.03.2025",
        "March 14, 2025\nA reminder\nInvoice date: January 20, 2025",
        "March 14, 2025\nYour appointment is booked\nDate: 20 April 2025",
        "word " * 3000 + "\nSigned in Leeds\nDate: 14 March 2025",
    ],
    ids=lambda text: text[:25],
)
def test_other_dates_are_passed_over(text):
    assert days(text) == (DAY,)


@pytest.mark.parametrize(
    "text",
    [
        "Payment due 13 April 2025",
        "Valid from 01.01.2025 to 31.12.2025",
        "The class will visit the zoo on 14 March 2025 and needs a packed lunch.",
        "Date: 14 March 2031",
        "Customer 20250314, version 1.2.25, total 12,03,25, 3 sets 25.00",
        "Date: 31.02.2025",
        "Meter 13.01.2025 x\nMeter 14.03.2025 y",
    ],
)
def test_no_date_is_better_than_a_wrong_one(text):
    assert days(text) == ()


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ("", ("2025-04-03", "2025-03-04")),
        ("Due 17/04/2025", ("2025-04-03",)),
        ("Due 03/18/2025", ("2025-03-04",)),
        ("Due 15 May 2025", ("2025-04-03",)),
    ],
)
def test_its_other_dates_settle_the_order(others, expected):
    dates = find_dates(f"Date: 03/04/2025\n{others}")
    assert dates.possible_days(TODAY) == expected
    assert Dates.parse(str(dates)) == dates


def test_a_mail_from_a_wrong_clock_has_no_date():
    assert days("Hello", "1601-01-01") == ()


def test_a_reading_that_is_in_the_future_is_ruled_out():
    assert find_dates("Date: 03/11/2025").possible_days("2025-06-01") == ("2025-03-11",)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Date: 1 May 2025", "2025-03-20"),
        ("See you on 1 May 2025 at the zoo.", "2025-03-20"),
        ("14 March 2025", DAY),
    ],
)
def test_a_mail_has_its_headers_date_if_its_text_has_none(body, expected):
    data = b"Date: Thu, 20 Mar 2025 23:30:00 -0500\n" + makers.mail(f"Hello\n{body}")
    assert analyse(data, Recipe((), ())).dates.possible_days(TODAY) == (expected,)
