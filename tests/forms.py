"""Invented recurring documents: each sender fills in one form again and again."""

import random

ADDRESS = "Ines Farrow, 8 Larch Row, Elmstead"
SMALL_PRINT = "Please keep this document for your records and quote your reference when you call."
SHOPS = "grocer bakery railway pharmacy cinema fuel bookshop hardware cafe florist butcher taxi"

# Letterhead and body. A # is an amount, and a * is a shop.
SENDERS = {
    "power": (
        "Northgrid Energy, Turbine Way, Customer Accounts",
        "Electricity bill. Meter reading # previous # units used # standing charge # night rate # "
        "Amount due # collected by direct debit.",
    ),
    "phone": (
        "Lanternfone Mobile, Signal House, Billing Team",
        "Monthly mobile bill. Airtime plan # extra data # roaming calls # handset instalment # "
        "Amount due # collected by direct debit.",
    ),
    "payslip": (
        "Harrow and Finch Joinery, Sawmill Lane, Personnel Office, staff number 0417",
        "Payslip. Basic salary # overtime # income tax # pension contribution # student loan # "
        "Net pay # paid by bank transfer.",
    ),
    "dentist": (
        "Millbrook Dental Surgery, Quay Street, Doctor Amara Voss",
        "Treatment estimate for patient. Examination # hygienist scale and polish # filling # "
        "radiograph # Book your next appointment at reception.",
    ),
    "school": (
        "Alder Primary School, Meadow Close, Head Teacher",
        "Term fees for pupil. Dinners # breakfast club # swimming lessons # music tuition # "
        "Parents sign the slip and return it to the class teacher.",
    ),
    "bank": (
        "Wexcombe Bank, Statement of account, sort code 20 41 77, holder {}",
        "Opening balance # " + "card payment * # " * 8 + "Closing balance # Your deposit is "
        "protected. Tell us at once about any entry that you do not recognise.",
    ),
}
DISMISSAL = (
    "Notice of dismissal. We regret to end your employment after the consultation about "
    "redundancy. Return your keys and tools. You may appeal within fourteen days."
)


def form(sender, number, *, holder="", body=None):
    """The same text for the same arguments. `body` puts other words under the letterhead."""
    rng = random.Random(f"{sender} {number} {holder}")
    head, usual = SENDERS[sender]
    fill = {"#": lambda: f"{rng.uniform(5, 900):.2f}", "*": lambda: rng.choice(SHOPS.split())}
    words = [fill[word]() if word in fill else word for word in (body or usual).split()]
    return f"{head.format(holder)}\n{ADDRESS}\n{' '.join(words)}\n{SMALL_PRINT}\n"


def forms(sender, numbers, **options):
    return [form(sender, number, **options) for number in numbers]


def archive(examples=10):
    old = range(examples)
    return {
        "bills": forms("power", old) + forms("phone", old),
        "work": forms("payslip", old),
        "medical": forms("dentist", old),
        "school": forms("school", old),
    }


def arrivals():
    new = range(100, 110)
    return {
        "bills": forms("power", new) + forms("phone", new),
        "work": forms("payslip", new),
        "medical": forms("dentist", new),
        "school": forms("school", new),
    }
