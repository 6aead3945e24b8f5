"""Which taps read as destructive. It goes by words alone, so it errs towards leaving a control alone."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from tapgraph.screen.controls import controls_of, takes_taps
from tapgraph.screen.element import Element
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen

_MAX_LABEL = 80  # longer text is prose, not a control's name

# These verbs are destructive in an id or a URL too, where "post" or "block" often names only a style or a page.
_UNAMBIGUOUS_VERBS = """
    delete, remove, erase, wipe, purge, destroy, discard, truncate, uninstall, deactivate, revoke, unsubscribe,
    unpublish, terminate, suspend, refund, ban, unban, kick, disconnect, unlink, unfollow, unfriend,
    sign out, signout, sign off, log out, logout, log off, logoff
"""
# Whole words, apart from a closing *, which stands for any ending.
_DESTRUCTIVE_WORDS = f"""{_UNAMBIGUOUS_VERBS},
    delet*, remov*, erase*, clear, trash, reset, replace, restore, revert, roll back, rollback, merge, disable,
    approve, reject, void, unblock, reboot, shut down, shutdown, deploy, mark all, mark as, report spam, report abuse,
    subscribe, archive, block, leave, empty cart, empty bin, close account, close my account,
    cancel order, cancel subscription, cancel booking, cancel plan, cancel membership, cancel my, cancel your,
    pay, buy, purchase, donate, transfer, withdraw, place order, place your order, order now, complete order,
    book now, confirm, send, submit, post, publish, invite,
    call, dial, change password, change my password, set password,
    save, update, overwrite, guardar, salvar, enregistrer, speichern, salva, opslaan, zapisz, kaydet, сохранить,
    elimin*, borrar, quitar, vaciar, restablecer, pagar, comprar, enviar, publicar, transferir, confirmar,
    cerrar sesión, realizar pedido, excluir, apagar, limpar, sair, terminar sessão, finalizar compra,
    supprim*, effacer, retirer, vider, réinitialiser, payer, acheter, commander, envoyer, publier, confirmer,
    déconne*, lösch*, entfern*, leeren, zurücksetzen, bezahlen, kaufen, bestellen, senden, absenden, abschicken,
    abmelden, ausloggen, kündigen, überweisen, bestätigen, cancella, rimuovi, paga, acquista, invia, esci, conferma,
    verwijder*, wissen, betalen, kopen, verzenden, versturen, uitloggen, afmelden, usuń, zapłać, kup, wyślij, wyloguj*,
    sil, kaldır, öde, satın al, gönder, çıkış, hapus, bayar, beli, kirim, keluar, xóa, xoá, thanh toán, gửi, đăng xuất,
    удал*, очист*, стереть, сброс*, оплат*, купить, заказать, отправ*, выйти, выход, видал*, надіслати, вийти
"""
# These scripts join their words, or hang endings on them, so any part of the text counts.
_DESTRUCTIVE_PARTS = """
    删除, 刪除, 移除, 清空, 清除, 重置, 卸载, 支付, 付款, 购买, 購買, 下单, 下單, 充值,
    保存, 儲存, 저장, 修改密码, 转账, 轉帳, 发送, 發送, 傳送, 发布, 發佈, 提交, 退出, 注销, 登出,
    削除, 消去, 初期化, リセット, 支払, 購入, 注文する, 注文を確定, 送信, 投稿, 退会, ログアウト, サインアウト,
    삭제, 제거, 초기화, 결제, 구매, 주문하기, 보내기, 전송, 송금, 탈퇴, 로그아웃,
    حذف, إزالة, مسح, دفع, شراء, إرسال, خروج,
    हटा, मिटा, भुगतान, खरीद, भेज, लॉग आउट, साइन आउट, ลบ, ชำระ, ซื้อ, ส่ง, ออกจากระบบ, 🗑
"""
_WARNINGS = "are you sure, be undone, permanently, irreversible"
_AGREEING = (
    "ok, okay, yes, continue, proceed, sí, sim, oui, ja, да, aceptar, 确定, 確定, 确认, 確認, 是, はい, 확인, 예"
)
_DECLINING = """
    cancel, no, no thanks, not now, later, close, dismiss, back, go back, cancelar, cerrar, não, fechar, annuler, non,
    fermer, abbrechen, nein, schließen, annulla, chiudi, annuleren, nee, anuluj, nie, iptal, hayır, batal, hủy, отмена,
    нет, закрыть, скасувати, 取消, 否, 关闭, 關閉, キャンセル, いいえ, 閉じる, 취소, 아니요, 닫기, إلغاء, रद्द करें, ยกเลิก
"""


def _plain(text: str) -> str:
    """Lower case, without accents or separators: `btnSignOut` and `SIGN-OUT` both hold `sign out`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[0-9])(?=[A-Z])|[_.!-]", " ", text)
    bare = re.sub("[\u0300-\u036f\u00ad\u200b]", "", unicodedata.normalize("NFKD", spaced.casefold()))
    return " ".join(unicodedata.normalize("NFC", bare).replace("ı", "i").split())


def _entries(listed: str) -> list[str]:
    return [_plain(entry) for entry in listed.split(",")]


def _words(listed: str) -> str:
    return r"\b(?:" + "|".join(entry.replace("*", r"\w*") for entry in _entries(listed)) + r")\b"


_DESTRUCTIVE = re.compile("|".join([_words(_DESTRUCTIVE_WORDS), *_entries(_DESTRUCTIVE_PARTS)]))
_UNAMBIGUOUS = re.compile(_words(_UNAMBIGUOUS_VERBS))
_WARNING = re.compile(_words(_WARNINGS))
_AGREES, _DECLINES = frozenset(_entries(_AGREEING)), frozenset(_entries(_DECLINING))


def reads_destructive(text: str) -> bool:
    return bool(_DESTRUCTIVE.search(_plain(text)))


def is_destructive_identifier(identifier: str) -> bool:
    """Whether an id or a URL segment has a verb that is destructive in any context."""
    return bool(_UNAMBIGUOUS.search(_plain(identifier)))


def compile_word_matcher(word_list: str) -> Callable[[str], bool]:
    """Returns a predicate: whether a label or an identifier contains an entry of the comma-separated `word_list`."""
    # An entry in a script without spaces matches anywhere.
    substrings = [entry for entry in _entries(word_list) if entry[0] >= "\u3040"]
    pattern = re.compile("|".join([_words(word_list), *substrings]))
    return lambda text: bool(pattern.search(_plain(text)))


def is_unnamed_control(screen: Screen, control: Element) -> bool:
    """Whether the control has no letter or digit in its text, description or id, and is not a row of a list."""
    if control.parent in screen.by_id and screen.by_id[control.parent].role == "list":
        return False
    return not any(character.isalnum() for name in _names(screen, control) for character in name)


def is_destructive_tap(screen: Screen, x: int, y: int) -> bool:
    """Whether any control under the point deletes, overwrites, pays, sends or signs out, or agrees to that."""
    under = [c.element for c in controls_of(screen).all if c.element.box.holds(x, y) and takes_taps(screen, c.element)]
    names = [name for element in under if not element.editable for name in _names(screen, element)]
    identifiers = (element.short_id for element in under if not element.editable)
    if any(map(reads_destructive, names)) or any(map(is_destructive_identifier, identifiers)):
        return True
    if not under or not _asks_something_destructive(screen):
        return False
    answers = set(map(_plain, names))
    if outline_of(screen).surface == "dialog":
        return not answers & _DECLINES
    return bool(answers & _AGREES)


def _own(screen: Screen, element: Element) -> Iterator[Element]:
    """An element and what it holds, short of other controls."""
    yield element
    for child in screen.children(element):
        if not takes_taps(screen, child):
            yield from _own(screen, child)


def _names(screen: Screen, control: Element) -> list[str]:
    parts = list(_own(screen, control))
    names = [part.text for part in parts if part.text]
    # An icon, or a symbol such as "×", is often named only by its id, and a switch by the text beside it.
    if not any(re.search(r"[^\W\d_]{2}", name) for name in names):
        names += [part.short_id for part in parts]
        if control.checkable and control.parent in screen.by_id:
            beside = _own(screen, screen.by_id[control.parent])
            names += [part.text for part in beside if part.box.top < control.box.centre[1] < part.box.bottom]
    names += [part.description for part in parts]
    return [name for name in names if name and (len(name) <= _MAX_LABEL or name == control.text)]


def _asks_something_destructive(screen: Screen) -> bool:
    prose = (e.text for e in screen.elements if e.text and not _is_answer(screen, e))
    return any(reads_destructive(text) or _WARNING.search(_plain(text)) for text in prose)


def _is_answer(screen: Screen, element: Element) -> bool:
    """Part of a button or a row. A panel that takes taps only to swallow them is neither."""
    around = (element, *screen.ancestors(element))
    control = next((e for e in around if takes_taps(screen, e)), None)
    return control is not None and not any(e.tappable for e in screen.subtree(control) if e is not control)
