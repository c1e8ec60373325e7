"""What a question finds by its words alone, in any language and with no setting."""

import hashlib
import itertools
import sys

import pytest

from app.search.words import plain, tails, words
from tests.support.notes import Shelf, stock

FOUND_BY = {
    # Endings.
    "Reset the password monthly": ["passwords", "resetting", "Who resets the passwords?"],
    "She tried two studies": ["try", "study", "studying"],
    "Los clientes pagaron tarde": ["cliente", "pagar"],
    "Les chevaux mangeaient": ["cheval", "manger"],
    "Договоры подписаны": ["договор", "договорами", "ДОГОВОРА"],
    "Рахунок у бухгалтерії": ["бухгалтерія"],
    "Avain on talossa": ["talosta", "talo"],
    "Kitaplar evde": ["kitabı", "evden"],
    "A szerződésben áll": ["szerződést"],
    "Οι πελάτες πληρώνουν": ["πελάτης", "ΠΕΛΑΤΕΣ"],
    "किताबें मेज़ पर हैं": ["किताबों"],
    "বাড়িতে চাবি": ["বাড়ির"],
    # Particles and articles.
    "회의는 서울에서 열립니다": ["회의를", "서울은", "서울"],
    "열쇠가 집에 있다": ["집을", "집에서도"],
    "請求書は月曜日に届く": ["請求書を", "月曜日"],
    "猫がりんごを食べた": ["猫は", "りんごが"],
    "发票在星期五到达": ["发票呢", "票"],
    "ใบแจ้งหนี้มาถึงวันศุกร์": ["วันศุกร์", "ใบแจ้งหนี้ของฉัน"],
    "وصلت الفاتورة": ["فاتورة", "بالفاتورة", "والفاتورة"],
    "המפתח בבית": ["מפתח", "למפתח", "הבית"],
    # Compounds.
    "Die Monatsrechnung kommt am Fünften": ["Rechnung", "Rechnungen"],
    "Zwei Umsatzsteuererklärungen fehlen": ["Steuer", "Erklärung"],
    "Der Vertrag läuft": ["Mietvertrag", "Verträge"],
    "Månadsfakturan är sen": ["faktura"],
    "De zorgverzekering loopt": ["verzekeringen"],
    "Kuukausilasku myöhästyi": ["laskut"],
    "データベースサーバーを再起動": ["サーバー"],
    # Case, accents and forms of one letter.
    "İzmir deposu": ["izmir", "İZMİR", "IZMIR", "depoda"],
    "Diyarbakır şubesi": ["DİYARBAKIR", "diyarbakir"],
    "Hauptstraße fünf": ["HAUPTSTRASSE", "Strasse"],
    "Le résumé de l'équipe": ["resume", "equipe", "RÉSUMÉ", "re\u0301sume\u0301"],
    "Łódź i København": ["lodz", "kobenhavn"],
    "Hóa đơn ở Đà Nẵng": ["da nang"],
    "Ｆｕｌｌｗｉｄｔｈ ﬁnancing": ["fullwidth", "financing"],
    "Un\xadbro\xadken": ["unbroken"],
    # Names in code.
    "Call fetchInvoiceTotals first": ["invoice totals", "FETCHINVOICETOTALS", "fetch_invoice"],
    "Restart the HTTPServer for INV4471": ["http", "server", "4471"],
    "Use wait for approval": ["waitForApproval"],
}


async def test_each_text_is_found_first_by_each_of_its_questions(company, engine, recall):
    await stock(company.store, {f"n{at}": text for at, text in enumerate(FOUND_BY)})

    missed = {
        question: found
        for text, questions in FOUND_BY.items()
        for question in questions
        if (found := await recall.texts(question))[:1] != [text]
    }
    assert missed == {}
    assert await Shelf(engine).search("passwords") == ["n0"]


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("resume", "We resume " + "the long and weary work " * 30, "Le résumé, le résumé"),
        ("résumé", "Le résumé de l'équipe", "Resume"),
        ("C++", "The parser is in C++", "Cats come calling"),
        ("C#", "The parser is in C#", "In C++"),
        ("cat", "A cat " + "and so on " * 50, "Catalog, category, catering"),
        ("passwords", "Both passwords were changed today", "Password"),
        ("Rechnung", "Die Rechnung kommt am Fünften", "Monatsrechnung"),
    ],
    ids=range(7),
)
async def test_the_nearer_word_leads_however_long_its_text(
    company, engine, recall, question, first, second
):
    await stock(company.store, {"z": first, "y": second, "x": "Nothing alike."})

    assert await Shelf(engine).search(question) == ["z", "y"]
    assert (await recall.texts(question))[0] == first


async def test_the_words_that_end_like_one_do_not_hide_it(company, recall):
    heads = ("".join(letters) for letters in itertools.product("abcdef", repeat=3))
    await stock(company.store, {f"n-{head}": f"{head}ring" for head in heads} | {"z": "Rings"})

    assert (await recall.texts("ring"))[0] == "Rings"


async def test_a_question_that_shares_only_little_words_finds_nothing(company, recall):
    await stock(company.store, {"a": "What is the invoice about?", "b": "Wo ist die Rechnung?"})

    for question in ("What is the capital of Peru?", "Wo ist die Katze?", "the cat", "ice", "?! *"):
        assert await recall.texts(question) == [], question
    assert await recall.texts("what is the") == ["What is the invoice about?"]


async def test_a_word_that_only_looks_like_a_little_one_still_finds(company, recall):
    moved, drives = "Don moved to Graz", "Her son drives a blue car"
    await stock(company.store, {"a": moved, "b": drives, "c": "It does not matter where"})

    assert await recall.texts("Where does Don live?") == [moved]
    assert await recall.texts("son car insurance") == [drives]


@pytest.mark.parametrize("question", ['"open', "NOT open", "-open", "open:* & !(x) %_\\", "open\0"])
async def test_operators_are_plain_text(company, recall, question):
    await stock(company.store, {"a": "Open", "b": "Shut"})

    assert await recall.texts(question) == ["Open"]


def test_what_is_indexed_of_every_character_never_changes():
    """If this fails, stored indexes fail `verify`, and an erasure leaves words behind."""
    seen = hashlib.sha256()
    for start in range(0, sys.maxunicode + 1, 4096):
        # Planes 4 to 13, 15 and 16 are empty or private: one block stands for each.
        if 0x40000 <= start != 0xE0000 and start % 0x10000:
            continue
        letters = map(chr, range(start, start + 4096))
        found = sorted(set(words(" ".join(f"Ab{each}cd" for each in letters))))
        seen.update(ascii([(word, plain(word), tails(word)) for word in found]).encode())

    assert seen.hexdigest()[:16] == "8c599b2edbe7978a"
